import { arg, defineTool } from '@claw/core'

const channel = arg.integer({ min: 1 }).describe('Channel number, from 1')

export const readTool = defineTool({
  name: 'my_board_read',
  description: "Read a channel's level, in percent.",
  parameters: arg.object({ channel }),
  needs: 'my_board',
  effect: 'read',
  touches: ({ channel }) => ({ targets: [{ channel }] }),
  async execute({ channel }, { send }) {
    const { percent } = await send({ name: 'my_board.read', params: { channel } })
    return { success: true, output: `Channel ${channel} is at ${percent} %`, data: { percent } }
  },
})

export const setTool = defineTool({
  name: 'my_board_set',
  description: "Set a channel's level. 0 turns it off.",
  parameters: arg.object({ channel, percent: arg.number({ max: 100 }) }),
  needs: 'my_board',
  effect: 'write',
  touches: ({ channel, percent }) => ({ targets: [{ channel }], amounts: { percent } }),
  async execute({ channel, percent }, { send }) {
    await send({ name: 'my_board.set', params: { channel, percent } })
    return { success: true, output: `Channel ${channel} set to ${percent} %`, data: { percent } }
  },
})
