import { type Claw, printable } from '@claw/core'
import { AS_OPERATOR } from './operator.js'
import { note } from './output.js'

const PATIENCE_MS = 1500

type RunningCall = { client: string; tool: string; waiting_for?: string }

/** A call that is queued behind a long batch would look like a hang. Returns what cancels the note. */
export function noteIfQueued(claw: Claw, tool: string): () => void {
  const timer = setTimeout(async () => {
    const { data } = await claw.call('operator/who', {}, { ...AS_OPERATOR, quiet: true })
    const calls = (data.calls ?? []) as RunningCall[]
    const device = calls.findLast(
      (call) => call.client === 'cli' && call.tool === tool,
    )?.waiting_for
    if (device)
      note(`Another call is using ${printable(device)}, so this one waits. See \`claw who\`.`)
  }, PATIENCE_MS)
  return () => clearTimeout(timer)
}
