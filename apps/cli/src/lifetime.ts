import { Console } from 'node:console'
import { once } from 'node:events'
import { note, warn } from './output.js'

const EXIT_DEADLINE_MS = 1900
/** The runtime waits 300 ms or more before it gives up on a device. */
const SLOW_END_MS = 290
const DAY_MS = 86_400_000

const ending = new AbortController()
let deadline: { timer: NodeJS.Timeout; since: number } | undefined

/**
 * Aborts when the process must end: a signal, a closed stdout or a crash. A command that stays
 * waits for it and then closes its bench, which drives the safe state.
 */
export const interrupted: AbortSignal = ending.signal

/** Keeps the process alive, as a signal handler alone does not. */
export async function untilInterrupted(): Promise<void> {
  const alive = setInterval(() => {}, DAY_MS)
  if (!interrupted.aborted) await once(interrupted, 'abort')
  clearInterval(alive)
}

/** A second Ctrl-C changes nothing, so that it cannot cut the safe state short. */
export function interrupt(): void {
  if (interrupted.aborted) return
  const timer = setTimeout(() => process.kill(process.pid, 'SIGKILL'), EXIT_DEADLINE_MS)
  deadline = { timer, since: performance.now() }
  ending.abort()
}

export function guardProcess(): void {
  // Only results go to stdout, whatever a plugin logs.
  Object.assign(console, new Console(process.stderr))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt)
  process.stdout.on('error', interrupt)
  process.stderr.on('error', () => {})
  process.on('uncaughtException', (error) => {
    warn(`claw is stopping after a crash: ${error?.stack ?? error}`)
    process.exitCode = 1
    interrupt()
  })
}

const refuseToSuspend = () =>
  note('claw cannot guard outputs while it is suspended, so it keeps running. Ctrl-C ends it.')

/** For a process that holds devices. Neither Ctrl-Z nor Ctrl-S may then delay an output's end. */
export function keepTimersRunning(): void {
  if (process.platform === 'win32') return
  process.off('SIGTSTP', refuseToSuspend).on('SIGTSTP', refuseToSuspend)
  // Node blocks the thread while it writes to a terminal, and has no public way to change that.
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.isTTY) Object(stream)._handle.setBlocking(false)
  }
}

/** Ends the process once its output is written, whatever a plugin has left running. */
export async function exit(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', resolve))
  }
  // process.exit() would wait for ever on a thread that is stuck in a driver. So after a slow end
  // the process is left to run dry, or to meet its deadline.
  if (deadline && performance.now() - deadline.since >= SLOW_END_MS) deadline.timer.unref()
  else process.exit()
}
