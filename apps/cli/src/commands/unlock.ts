import { ClawError } from '@claw/core'
import type { Command } from 'commander'
import { operate } from '../operator.js'
import { report } from '../output.js'
import type { GlobalFlags } from '../program.js'

const NEEDS_FORCE =
  "this ends somebody else's lock and stops its devices. See whose with `claw who`, then add --force."
const NO_SERVER = 'No server is running, so nothing is locked.'

export function define(command: Command, flags: GlobalFlags): void {
  command
    .argument('[device]', 'Break only the lock that holds this device')
    .option('--device <name>', 'The same')
    .option('--force', 'Required, since the holder loses its work')
    .action(async (device: string | undefined, options: { device?: string; force?: true }) => {
      if (!options.force) throw new ClawError('confirmation_required', NEEDS_FORCE)
      const alone = { success: true as const, output: NO_SERVER, data: { broken: [] } }
      const args = { device: device ?? options.device }
      report(await operate(flags, 'operator/unlock', args, { alone }), flags)
    })
}
