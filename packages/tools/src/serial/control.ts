import { arg, ClawError, type Commands, defineTool } from '@claw/core'
import {
  checkingRead,
  consoleTargets,
  lineSettings,
  readFields,
  terse,
  wantsReply,
} from './fields.js'
import { read } from './reading.js'

/** It advertises a boolean, and also takes the words for a level. */
const asserted = arg
  .custom({ type: 'boolean' }, arg.level().parse)
  .map((level) => level === 1 || level === 'on')
  .optional()

const onOrOff = (line: boolean) => (line ? 'on' : 'off')

type Control = Commands['serial.control']

function describe({ breakMs, reset, release }: Control['params'], response: Control['response']) {
  const { settings, dtr, rts, cursor, dataOnly } = response
  const { baud, dataBits, parity, stopBits, flowControl } = settings
  const line = { baud, data_bits: dataBits, parity, stop_bits: stopBits, flow_control: flowControl }
  const state = [
    `DTR ${onOrOff(dtr)}, RTS ${onOrOff(rts)}`,
    `${baud} ${dataBits}${parity.charAt(0).toUpperCase()}${stopBits}`,
    flowControl !== 'none' && flowControl,
  ]
  const summary = [
    ...(dataOnly ? ['This port has no lines or line settings'] : state),
    breakMs && 'break sent',
    reset && 'reset pulsed',
    release && 'released until the next call',
  ]
  const data = dataOnly ? { cursor } : { dtr, rts, ...line, cursor }
  return { output: summary.filter(Boolean).join(', '), data }
}

export const serialControl = defineTool({
  name: 'serial_control',
  description:
    "Set DTR or RTS, reset the target, or release the port to a flasher. Add serial_read's " +
    'arguments to get what follows, such as the boot log.',
  parameters: checkingRead(
    arg.object({
      dtr: asserted.describe('Assert DTR'),
      rts: asserted.describe('Assert RTS'),
      break_ms: terse(arg.milliseconds({ min: 1 })).describe('Send a break'),
      reset: arg.boolean().optional().describe('Pulse the reset line'),
      release: arg.boolean().optional().describe('Free the port until the next call'),
      ...readFields,
    }),
  ),
  effect: 'write',
  hints: { savesFiles: true },
  needs: 'serial',
  touches(args, scope) {
    if (!args.release || !wantsReply(args)) return { targets: consoleTargets(scope) }
    throw new ClawError(
      'invalid_argument',
      'A released port receives nothing. Read in a later call.',
    )
  },
  async execute(args, context) {
    const { dtr, rts, break_ms: breakMs, reset, release } = args
    const params = { settings: lineSettings(args), dtr, rts, breakMs, reset, release }
    let state = { output: '', data: { cursor: 0 } }
    async function begin() {
      state = describe(params, await context.send({ name: 'serial.control', params }))
      return state.data.cursor
    }
    if (!wantsReply(args)) {
      await begin()
      return { success: true, ...state }
    }
    const reply = await read(args, context, { begin })
    const output = `${state.output}\n${reply.output}`
    return { ...reply, output, data: { ...state.data, ...reply.data } }
  },
})
