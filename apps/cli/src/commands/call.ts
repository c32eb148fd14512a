import { ClawError } from '@claw/core'
import type { Command } from 'commander'
import { withBench } from '../bench.js'
import { callAndReport } from '../call.js'
import type { GlobalFlags } from '../program.js'
import { parseJson } from '../tool-syntax.js'

export function define(command: Command, flags: GlobalFlags): void {
  command
    .argument('<tool>', "The tool's name, such as i2c_read")
    .argument('[json]', 'Its arguments, passed exactly as given', '{}')
    .action(async (tool: string, json: string) => {
      const args = parseJson(json, 'The arguments')
      if (typeof args !== 'object' || args === null || Array.isArray(args)) {
        throw new ClawError('invalid_argument', `The arguments must be an object: '{"pin": 13}'.`)
      }
      await withBench(flags, {}, (claw) => callAndReport(claw, tool, { ...args }, flags))
    })
}
