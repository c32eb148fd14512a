import { arg, ClawError, defineTool } from '@claw/core'
import { checkingRegex, lineSettings, readFields, terse, wantsReply } from './fields.js'
import { read } from './reading.js'

/** It advertises a boolean, and also takes the words for a level. */
const asserted = arg
  .custom({ type: 'boolean' }, arg.level().parse)
  .map((level) => level === 1 || level === 'on')
  .optional()

const onOrOff = (line: boolean) => (line ? 'on' : 'off')

export const serialControl = defineTool({
  name: 'serial_control',
  description:
    'Set DTR/RTS, send a break, reset the target, or release the port to a flasher until the ' +
    "next call. With serial_read's arguments, also returns what follows, such as the boot log.",
  parameters: checkingRegex(
    arg.object({
      dtr: asserted,
      rts: asserted,
      break_ms: terse(arg.milliseconds({ min: 1 })),
      reset: arg.boolean().optional(),
      release: arg.boolean().optional(),
      ...readFields,
    }),
  ),
  effect: 'write',
  needs: 'serial',
  touches(args) {
    if (!args.release || !wantsReply(args)) return {}
    throw new ClawError(
      'invalid_argument',
      'A released port receives nothing. Read in a later call.',
    )
  },
  async execute(args, context) {
    const { break_ms: breakMs, reset, release } = args
    const { settings, dtr, rts, cursor } = await context.send({
      name: 'serial.control',
      params: {
        settings: lineSettings(args),
        dtr: args.dtr,
        rts: args.rts,
        breakMs,
        reset,
        release,
      },
    })
    const { baud, dataBits, parity, stopBits, flowControl } = settings
    const state = {
      dtr,
      rts,
      baud,
      data_bits: dataBits,
      parity,
      stop_bits: stopBits,
      flow_control: flowControl,
    }
    const summary = [
      `DTR ${onOrOff(dtr)}, RTS ${onOrOff(rts)}`,
      `${baud} ${dataBits}${parity.charAt(0).toUpperCase()}${stopBits}`,
      flowControl !== 'none' && flowControl,
      breakMs && 'break sent',
      reset && 'reset pulsed',
      release && 'released until the next call',
    ]
    const output = summary.filter(Boolean).join(', ')
    if (!wantsReply(args)) return { success: true, output, data: { ...state, cursor } }
    const reply = await read(args, context, { replyFrom: cursor })
    return { ...reply, output: `${output}\n${reply.output}`, data: { ...state, ...reply.data } }
  },
})
