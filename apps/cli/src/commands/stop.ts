import type { ToolResult } from '@claw/core'
import type { Command } from 'commander'
import { operate } from '../operator.js'
import { note, report } from '../output.js'
import type { GlobalFlags } from '../program.js'

const NOT_LATCHED =
  'the bench was stopped but not latched, since only an operator may latch. Set CLAW_OPERATOR_TOKEN.'

const NOTHING_HELD =
  'No server or agent holds this bench. An output that has no safe state stays as the last command left it.'

/** A stop never fails for its arguments, so a server ignores a latch that it does not allow. */
const checkLatched = (result: ToolResult): ToolResult =>
  result.success && !result.data.latched
    ? { ...result, success: false, code: 'denied', error: NOT_LATCHED }
    : result

export function define(command: Command, flags: GlobalFlags): void {
  command
    .argument('[device]', 'Stop only this device')
    .option('--device <name>', 'The same')
    .option('--latch', 'Also refuse writes until `claw resume`')
    .action(async (device: string | undefined, options: { device?: string; latch?: true }) => {
      const args = { device: device ?? options.device, latch: options.latch }
      const onAlone = () => note(NOTHING_HELD)
      const result = await operate(flags, 'device_stop', args, { skipIdle: true, onAlone })
      report(options.latch ? checkLatched(result) : result, flags)
    })
}
