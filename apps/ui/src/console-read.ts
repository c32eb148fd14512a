import type { CallOptions, StandardTools, ToolResult } from '@claw/core'
import { CONSOLE_CLIENT } from './activity.js'
import type { BenchLink } from './bench-link.js'

/** A silent port costs one call in this long. */
const FIRST_BYTE = { len: 1, timeout_ms: 300_000 }
const WHAT_IS_THERE = { timeout_ms: 0 }
const MAX_BYTES = 128 * 1024

/**
 * Waits for the bytes after `cursor`, and returns them as `base64`. The page asks again once it has
 * drawn them, so a port that is too fast for it fills the bench's buffer and nothing else.
 */
export async function readConsole(
  link: BenchLink,
  { device, cursor }: { device: string; cursor: number },
  options: CallOptions,
): Promise<ToolResult> {
  const chunks: Buffer[] = []
  let [size, lost] = [0, 0]
  for (let wait: object = FIRST_BYTE; ; wait = WHAT_IS_THERE) {
    const result = await link.call(
      'serial_read',
      { device, cursor, ...wait },
      { ...options, client: CONSOLE_CLIENT, quiet: true },
    )
    const reply = result.data as Partial<StandardTools['serial_read']['data']>
    const bytes = Buffer.from(reply.hex ?? reply.text ?? '', reply.hex ? 'hex' : 'utf8')
    chunks.push(bytes)
    size += bytes.length
    lost += reply.lost ?? 0
    cursor = reply.cursor ?? cursor
    if (result.success && ['len', 'full'].includes(reply.stop ?? '') && size < MAX_BYTES) continue
    const base64 = Buffer.concat(chunks).toString('base64')
    return { ...result, output: '', data: { base64, cursor, lost, released: result.data.released } }
  }
}
