import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import type { Command } from 'commander'
import { duration } from '../duration.js'
import { addLabel, type Labels } from '../fleet.js'
import { type HeldLock, takeLock } from '../held-lock.js'
import { untilInterrupted } from '../lifetime.js'
import { report } from '../output.js'
import type { GlobalFlags } from '../program.js'

interface Options {
  device?: string[]
  label?: Labels
  wait?: number
}

/** What is left of the 2 s in which claw exits, once the safe state has had its time. */
const GRACE_MS = 300

/** As a shell reports a command that a signal ended. */
const statusOf = (signal: NodeJS.Signals) => 128 + constants.signals[signal]

/** Returns the command's exit status. The command is ended if the lock is lost, or claw must exit. */
async function run([file = '', ...args]: string[], { env, lost }: HeldLock): Promise<number> {
  const child = spawn(file, args, { stdio: 'inherit', env: { ...process.env, ...env } })
  // While claw refuses Ctrl-Z, a suspended command would leave the terminal with nobody reading it.
  if (process.listenerCount('SIGTSTP') > 0) process.on('SIGTSTP', () => process.kill(0, 'SIGCONT'))
  const ended = once(child, 'exit').then(
    ([status, signal]): number => status ?? statusOf(signal),
    ({ code }: NodeJS.ErrnoException) => {
      const message = `cannot run "${file}" (${code}). For a shell's syntax, use -- sh -c '...'.`
      throw new ClawError('invalid_argument', message)
    },
  )
  const cutShort = Promise.race([lost, untilInterrupted()]).then(() => {
    child.kill()
    return sleep(GRACE_MS, statusOf('SIGTERM'))
  })
  return Promise.race([ended, cutShort])
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .usage('[options] -- <command...>')
    .argument('<command...>', 'What to run. Its claw commands and join() use the lock')
    .option('--device <names...>', 'Lock only these devices')
    .option('--label <key=value...>', 'Take any free bench of the fleet that has these', addLabel)
    .option('--wait <time>', 'Wait this long for them, such as 30s or 10m', duration('--wait'))
    .action(async (words: string[], { device, label, wait = 0 }: Options) => {
      const lock = await takeLock(flags, { devices: device, labels: label, waitMs: wait })
      let status = 0
      try {
        status = await run(words, lock)
      } finally {
        const failure = await lock.release()
        if (failure) report(failure, flags)
        if (status !== 0) process.exitCode = status
      }
    })
}
