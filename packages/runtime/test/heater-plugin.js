// A capability that claw has never heard of, in one file with no imports.

const set = (channel, watts) => ({ name: 'heater.set', params: { channel, watts } })

const heater = {
  name: 'heater',
  commands: {
    read: { inspect: ({ channel }) => ({ effect: 'read', targets: [{ zone: channel }] }) },
    set: {
      inspect: ({ channel, watts }, { capabilities }) => ({
        effect: 'write',
        targets: [{ zone: channel }],
        amounts: { watts },
        holds: [
          {
            output: `zone ${channel}`,
            release: watts > 0 ? set(channel, 0) : undefined,
            maxOnMs: capabilities.heater.maxOnMs,
          },
        ],
      }),
    },
  },
  ruleKeys: { zone: {} },
  amounts: ['watts'],
  describe: ({ zones }) => ({ zones }),
}

const tool = (name, effect, properties) => ({
  name: `heater_${name}`,
  description: `Does heater.${name}.`,
  parameters: { type: 'object', properties },
  effect,
  needs: 'heater',
  touches: ({ channel }) => ({ targets: [{ zone: channel }] }),
  async execute(params, { send }) {
    const data = await send({ name: `heater.${name}`, params })
    return { success: true, output: `${data.watts} W`, data }
  },
})

function create({ name, settings }) {
  const power = [0, 0, 0]
  return {
    name,
    boardType: 'oven',
    capabilities: { heater: { zones: power.length, maxOnMs: settings.max_on_ms } },
    transport: {
      async send({ name, params: { channel, watts } }) {
        if (name === 'heater.set') power[channel] = watts
        return { watts: power[channel] }
      },
    },
    connect: async () => {},
    disconnect: async () => {},
    healthCheck: async () => true,
    tools: () => [],
  }
}

export default {
  name: 'oven',
  apiVersion: 1,
  capabilities: [heater],
  boards: [{ type: 'oven', create }],
  tools: [
    tool('read', 'read', { channel: { type: 'integer' } }),
    tool('set', 'write', { channel: { type: 'integer' }, watts: { type: 'number' } }),
  ],
}
