import { setTimeout as sleep } from 'node:timers/promises'
import { openPort } from '@claw/serial'

const START_MS = 500
const KEPT_BYTES = 2000

/**
 * Listens while `flashing` runs, and for a moment after it. A new program starts as soon as it is
 * written, so no later call could see its first lines.
 */
export async function withFirstOutput<T>(path: string, flashing: () => Promise<T>) {
  let printed = Buffer.alloc(0)
  const onData = (bytes: Buffer) => {
    printed = Buffer.concat([printed, bytes]).subarray(-KEPT_BYTES)
  }
  // The drive works even if the port does not, as when a terminal has it.
  const port = await openPort(path, { onData }).catch(() => undefined)
  try {
    const result = await flashing()
    if (port) await sleep(START_MS)
    port?.pull()
    return { result, printed: String(printed) }
  } finally {
    await port?.close()
  }
}
