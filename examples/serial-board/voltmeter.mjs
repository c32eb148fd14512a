// voltmeter.mjs
import { arg, ClawError, createTransport, defineBoard, definePlugin, defineTool } from '@claw/core'
import { anchorPort, claimPort, findPort, openExchange, portFields } from '@claw/serial'

const PINS = ['A0', 'A1']
const VOLTS = /^-?\d+\.\d+$/

function create({ name, settings }, context) {
  let exchange

  /** Sends one line, and returns the reply if it has the expected form. */
  async function ask(line, form, signal) {
    const isComplete = (received) => received.includes('\n')
    const options = { isComplete, timeoutMs: settings.timeout_ms, signal }
    const reply = String(await exchange.request(Buffer.from(`${line}\n`), options)).trim()
    if (form.test(reply)) return reply
    throw new ClawError('protocol', `${line} was answered with ${JSON.stringify(reply)}.`)
  }

  return {
    name,
    boardType: 'voltmeter',
    capabilities: { adc: { pins: PINS.map((pin) => ({ name: pin })) } },
    transport: createTransport({
      async 'adc.read'({ pin }, signal) {
        if (!PINS.includes(pin)) throw new ClawError('invalid_argument', `there is no pin ${pin}.`)
        return { volts: Number(await ask(`READ ${pin}`, VOLTS, signal)) }
      },
      async 'voltmeter/average'({ samples }, signal) {
        await ask(`AVERAGE ${samples}`, /^OK$/, signal)
        return {}
      },
    }),
    async connect() {
      const { path } = await findPort(anchorPort(settings, context))
      exchange = await openExchange(path, { baud: 9600 })
    },
    disconnect: async () => exchange?.close(),
    healthCheck: () => ask('READ A0', VOLTS).then(Boolean, () => false),
    tools: () => [average],
  }
}

const average = defineTool({
  name: 'voltmeter_average',
  description: 'Set how many samples the voltmeter averages for one reading.',
  parameters: arg.object({ samples: arg.integer({ min: 1, max: 64 }) }),
  effect: 'write',
  async execute({ samples }, { send }) {
    await send({ name: 'voltmeter/average', params: { samples } })
    return { success: true, output: `Averaging ${samples} samples`, data: { samples } }
  },
})

const board = defineBoard({
  type: 'voltmeter',
  settings: arg.object({ ...portFields(), timeout_ms: arg.milliseconds().default(5000) }),
  claims: (settings, context) => claimPort(anchorPort(settings, context)),
  create,
})

export default definePlugin({ name: 'voltmeter', apiVersion: 1, boards: [board] })
