import { arg, createTransport, defineBoard } from '@claw/core'

/** Stands in for the hardware, in memory. Replace the two handlers with code that reaches yours. */
export const board = defineBoard({
  type: 'my-board',
  settings: arg.object({ channels: arg.integer({ min: 1, max: 32 }).default(2) }),
  create({ name, settings: { channels } }) {
    const levels = new Map<number, number>()
    let isConnected = false
    return {
      name,
      boardType: 'my-board',
      capabilities: { my_board: { channels } },
      transport: createTransport({
        'my_board.read': ({ channel }) => ({ percent: levels.get(channel) ?? 0 }),
        'my_board.set': ({ channel, percent }) => void levels.set(channel, percent),
      }),
      async connect() {
        isConnected = true
      },
      async disconnect() {
        isConnected = false
      },
      healthCheck: async () => isConnected,
      tools: () => [],
    }
  },
})
