import { printable } from '@claw/core'
import { interrupt, interrupted } from './lifetime.js'

/** Whether a person is there to see a question and answer it. */
export const canAsk = (): boolean => Boolean(process.stderr.isTTY && process.stdin.isTTY)

/** Puts a write to the person. Anything but a yes is a no. `withdrawn` removes the question. */
export async function askPerson(summary: string, withdrawn?: AbortSignal): Promise<boolean> {
  const { default: confirm } = await import('@inquirer/confirm')
  return confirm(
    { message: printable(`${summary}. Go ahead?`), default: false },
    { output: process.stderr, signal: AbortSignal.any([interrupted, withdrawn ?? []].flat()) },
  ).catch(() => {
    // The prompt holds the keyboard, so Ctrl-C arrives here and not as a signal.
    if (!withdrawn?.aborted) interrupt()
    return false
  })
}
