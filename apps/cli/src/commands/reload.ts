import type { Command } from 'commander'
import { operate } from '../operator.js'
import { report } from '../output.js'
import type { GlobalFlags } from '../program.js'

const NO_SERVER = 'No server is running, so each command already reads the policy as it is now.'

export function define(command: Command, flags: GlobalFlags): void {
  command.action(async () => {
    const alone = { success: true as const, output: NO_SERVER, data: { files: [] } }
    report(await operate(flags, 'operator/reload', {}, { alone }), flags)
  })
}
