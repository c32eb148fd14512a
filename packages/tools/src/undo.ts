import { ClawError } from '@claw/core'

/** For a slow board. A cancelled call is ended sooner, by the runtime. */
const UNDO_MS = 5000

/** If a job and its undoing are both refused, nothing was written that needs putting back. */
const REFUSALS = ['denied', 'confirmation_required']

/** Runs `job`, then `undo` however that ended. If `undo` fails, the error says what is `left`. */
export async function withUndo<T>(
  job: () => Promise<T>,
  undo: (signal: AbortSignal) => Promise<unknown>,
  left: string,
): Promise<T> {
  const [outcome] = await Promise.allSettled([job()])
  const [undone] = await Promise.allSettled([undo(AbortSignal.timeout(UNDO_MS))])
  if (outcome.status === 'fulfilled') {
    if (undone.status === 'fulfilled') return outcome.value
    const { code, message } = ClawError.from(undone.reason)
    throw new ClawError(code, `${message} The job itself was done. ${left}`)
  }
  const { code, message, data } = ClawError.from(outcome.reason)
  if (undone.status === 'fulfilled') throw outcome.reason
  if (REFUSALS.includes(code) && ClawError.from(undone.reason).code === code) throw outcome.reason
  throw new ClawError(code, `${message} ${left}`, data)
}
