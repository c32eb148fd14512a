// A board with one pin, which notes when the pin was last turned on and off.
import { arg, defineBoard, definePlugin, defineTool, type Transport } from '@claw/core'
import { nowMs } from '../samples.js'

const times = { onMs: 0, offMs: 0 }

const transport = {
  async send({ params }: { params: { pins: { state: string }[] } }) {
    if (params.pins[0]?.state === 'high') Object.assign(times, { onMs: nowMs(), offMs: 0 })
    else times.offMs ||= nowMs()
    return {}
  },
} as Transport

export default definePlugin({
  name: 'lamp',
  apiVersion: 1,
  boards: [
    defineBoard({
      type: 'lamp',
      create: ({ name }) => ({
        name,
        boardType: 'lamp',
        capabilities: { gpio: { pins: [{ name: 'L' }] } },
        transport,
        connect: async () => {},
        disconnect: async () => {},
        healthCheck: async () => true,
        tools: () => [],
      }),
    }),
  ],
  tools: [
    defineTool({
      name: 'lamp_times',
      description: 'Show when the lamp last went on and off.',
      parameters: arg.object({}),
      effect: 'read',
      device: false,
      execute: async () => ({ success: true, output: '', data: { ...times } }),
    }),
  ],
})
