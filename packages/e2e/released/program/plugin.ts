// A plugin with one of everything: a board, a Transport, a Command of its own, a chip and tools.
import {
  arg,
  type Chip,
  ClawError,
  type Command,
  defineBoard,
  definePlugin,
  defineTool,
  type Level,
  type Peripheral,
  type ResponseTo,
  type Transport,
} from '@claw/core'

export const PROBE = 0x40

export class BoxTransport implements Transport {
  level: Level = 0

  async acquire() {
    return () => {}
  }

  async send<C extends Command>(command: C): Promise<ResponseTo<C>> {
    return this.#answer(command) as ResponseTo<C>
  }

  #answer(command: Command): object {
    switch (command.name) {
      case 'i2c.probe':
        return { state: command.params.addr === PROBE ? 'ack' : 'nack' }
      case 'i2c.transfer':
        return {
          reads: command.params.operations.flatMap((operation) =>
            'read' in operation ? [new Uint8Array(operation.read).fill(21)] : [],
          ),
        }
      case 'gpio.read':
        return { values: command.params.pins.map(() => this.level) }
      case 'gpio.write':
        this.level = command.params.pins[0]?.state === 'high' ? 1 : 0
        return {}
      case 'spi.transfer':
      case 'gpio.wait':
      case 'adc.read':
      case 'pwm.set':
      case 'serial.write':
      case 'serial.read':
      case 'serial.control':
        throw new ClawError('unsupported', `the box cannot do ${command.name}.`)
      default:
        return { ran: command.name satisfies `${string}/${string}`, ...command.params }
    }
  }
}

const probe: Chip = {
  name: 'box-probe',
  bus: 'i2c',
  addresses: [PROBE],
  registerBytes: 1,
  identify: async () => 'it answers',
  async measure({ addr = PROBE, send }) {
    const operations = [{ write: Uint8Array.of(0) }, { read: 1 }]
    const { reads } = await send({ name: 'i2c.transfer', params: { addr, operations } })
    return { temperature_c: reads[0]?.[0] ?? Number.NaN }
  },
}

const options = arg.object({ gain: arg.integer({ min: 1 }).default(1) })
type Options = { gain: number }

const beep = defineTool<{ hz: number; note?: string }, Options>({
  name: 'box_beep',
  description: 'Beep.',
  parameters: arg.object({ hz: arg.integer({ min: 20 }), note: arg.string().optional() }),
  effect: 'write',
  touches: ({ hz }) => ({ summary: `beep at ${hz} Hz` }),
  async execute({ hz, note }, { send, options }) {
    const data = await send({ name: 'box/beep', params: { hz: hz * options.gain, note } })
    return { success: true, output: 'Beeped', data }
  },
})

export const transport = new BoxTransport()

export const board = defineBoard<{ slot: number }, Options>({
  type: 'box',
  alias: 'box',
  settings: arg.object({ slot: arg.integer().default(0) }),
  discover: async () => [{ id: 'slot-0', settings: { slot: 0 } }],
  claims: async ({ slot }) => [`box:${slot}`],
  create({ name }): Peripheral {
    let connected = false
    return {
      name,
      boardType: 'box',
      capabilities: { i2c: { maxBytes: 32 }, gpio: { pins: [{ name: 'K1' }] } },
      transport,
      async connect() {
        connected = true
      },
      async disconnect() {
        connected = false
      },
      healthCheck: async () => connected,
      tools: () => [beep],
      status: async () => ({ fan: 'on' }),
      makeSafe: async () => {},
    }
  },
})

export default definePlugin<Options>({
  name: 'claw-plugin-box',
  apiVersion: 1,
  options,
  boards: [board],
  chips: [probe],
  check: async () => {},
})
