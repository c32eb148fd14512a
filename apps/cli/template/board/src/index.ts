import { arg, ClawError, createTransport, defineBoard, definePlugin, defineTool } from '@claw/core'
import { Hardware } from './hardware.js'

/** The Commands of the `gpio` capability. Every GPIO tool and policy rule is built on them. */
function createGpio(hardware: Hardware, known: string[]) {
  function check(pins: string[]): void {
    const unknown = pins.find((pin) => !known.includes(pin))
    if (unknown === undefined) return
    throw new ClawError('invalid_argument', `there is no pin ${unknown}. See device_status.`)
  }
  return createTransport({
    async 'gpio.read'({ pins, pull }) {
      check(pins)
      if (pull) throw new ClawError('unsupported', 'this board has no pulls. Leave out "pull".')
      return { values: await Promise.all(pins.map((pin) => hardware.read(pin))) }
    },
    async 'gpio.write'({ pins }) {
      check(pins.map(({ pin }) => pin))
      for (const pin of pins) await hardware.write(pin)
      return {}
    },
  })
}

/** A tool of this board's own. It sends Commands, so policy and the audit log see what it does. */
const allLow = defineTool({
  name: 'my_board_all_low',
  description: 'Drive every output low.',
  parameters: arg.object({}),
  effect: 'write',
  async execute(_args, { capability, send }) {
    const pins = capability('gpio').pins.map(({ name }) => ({ pin: name, state: 'low' as const }))
    await send({ name: 'gpio.write', params: { pins } })
    return { success: true, output: `${pins.length} outputs are low`, data: { count: pins.length } }
  },
})

const board = defineBoard({
  type: 'my-board',
  settings: arg.object({ outputs: arg.integer({ min: 2, max: 32 }).default(4) }),
  create({ name, settings }) {
    const hardware = new Hardware()
    const pins = Array.from({ length: settings.outputs }, (_, index) => `OUT${index}`)
    return {
      name,
      boardType: 'my-board',
      capabilities: {
        gpio: { pins: pins.map((pin, index) => ({ name: pin, aliases: [`${index}`] })) },
      },
      transport: createGpio(hardware, pins),
      connect: () => hardware.open(),
      disconnect: () => hardware.close(),
      healthCheck: () => hardware.answers(),
      tools: () => [allLow],
    }
  },
})

export default definePlugin({ name: 'claw-plugin-my-board', apiVersion: 1, boards: [board] })
