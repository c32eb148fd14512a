import type { Claw } from '@claw/core'
import { writeWithBackPressure } from './back-pressure.js'
import type { ResultForm } from './results.js'

/**
 * Serves a bench on this process's stdin and stdout. From this call on, whatever else is written
 * to `process.stdout` goes to stderr: pass `boot()` unawaited, and that covers plugins as they load.
 *
 * `ended` resolves when the host closes stdin. Close the bench first and this after it, so that
 * calls cut short are answered. `results` overrides the form that is chosen from the host's name.
 */
export async function serveStdio(
  claw: Claw | Promise<Claw>,
  { results }: { results?: ResultForm } = {},
): Promise<{ ended: Promise<void>; close(): Promise<void> }> {
  const { stdin, stdout, stderr } = process
  const write = stdout.write.bind(stdout)
  const send = writeWithBackPressure(stdin, stdout)
  stdout.write = stderr.write.bind(stderr)

  const [bench, { serveConnection }] = await Promise.all([claw, import('./connection.js')])
  const disconnect = serveConnection(bench, { tag: String(process.pid), results }, stdin, send)
  return {
    ended: new Promise((resolve) => {
      const end = () => resolve()
      stdin.once('end', end).once('close', end).on('error', end)
      stdout.on('error', end)
    }),
    async close() {
      // The SDK takes some turns of the microtask queue to write an answer.
      await new Promise(setImmediate)
      await disconnect()
      await new Promise((resolve) => write('', resolve))
    },
  }
}
