import type { Command } from 'commander'
import { operate } from '../operator.js'
import { report } from '../output.js'
import type { GlobalFlags } from '../program.js'

export function define(command: Command, flags: GlobalFlags): void {
  command
    .argument('[device]', 'Resume only this device')
    .option('--device <name>', 'The same')
    .action(async (device: string | undefined, options: { device?: string }) => {
      const args = { device: device ?? options.device }
      report(await operate(flags, 'operator/resume', args, { skipIdle: true }), flags)
    })
}
