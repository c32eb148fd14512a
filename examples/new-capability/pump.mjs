// pump.mjs
import { arg, ClawError, createTransport, definePlugin, defineTool } from '@claw/core'

const off = (pump) => ({ name: 'pump.set', params: { pump, percent: 0 } })

const capability = {
  name: 'pump',
  ruleKeys: { pump: {} }, // a policy rule can now have `pump = 2`
  amounts: ['percent'], // and `max_percent = 80`
  commands: {
    // This defines the Command pump.set.
    set: {
      inspect({ pump, percent }, device) {
        const { count } = device.capabilities.pump
        if (pump > count) throw new ClawError('invalid_argument', `its pumps are 1 to ${count}.`)
        return {
          effect: 'write',
          targets: [{ pump }],
          amounts: { percent },
          holds: [{ output: `pump ${pump}`, release: percent > 0 ? off(pump) : undefined }],
        }
      },
    },
  },
  safeState: ({ capabilities }) =>
    Array.from({ length: capabilities.pump.count }, (_, index) => off(index + 1)),
}

const set = defineTool({
  name: 'pump_set',
  description: "Set a pump's speed, in percent. 0 stops it.",
  parameters: arg.object({ pump: arg.integer({ min: 1 }), percent: arg.number({ max: 100 }) }),
  needs: 'pump',
  effect: 'write',
  touches: ({ pump, percent }) => ({ targets: [{ pump }], amounts: { percent } }),
  async execute({ pump, percent }, { send }) {
    await send({ name: 'pump.set', params: { pump, percent } })
    return { success: true, output: `Pump ${pump} is at ${percent} %`, data: { pump, percent } }
  },
})

/** A board that has the capability. Its two pumps are in memory. */
function create({ name }) {
  const speeds = { 1: 0, 2: 0 }
  let isConnected = false
  return {
    name,
    boardType: 'pumps',
    capabilities: { pump: { count: 2 } },
    transport: createTransport({
      'pump.set'({ pump, percent }) {
        speeds[pump] = percent
      },
    }),
    simulation: speeds, // what claw.twin(name) returns to a test
    async connect() {
      isConnected = true
    },
    async disconnect() {
      isConnected = false
    },
    healthCheck: async () => isConnected,
    tools: () => [],
  }
}

export default definePlugin({
  name: 'pump',
  apiVersion: 1,
  capabilities: [capability],
  tools: [set],
  boards: [{ type: 'pumps', create }],
})
