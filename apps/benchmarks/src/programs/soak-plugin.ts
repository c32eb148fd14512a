// The soak's devices: `ram0` for plain calls, and one each to be locked and to be abandoned.
import { definePlugin } from '@claw/core'
import { createBench, RegisterChip } from '@claw/sim'

const parts = () => ({
  i2c: { 64: new RegisterChip() },
  uart: { receive: (bytes: Uint8Array, reply: (echo: Uint8Array) => void) => reply(bytes) },
  volts: { 26: 1.65 },
  jumpers: { 22: 23 },
})

export default definePlugin({
  name: 'soak',
  apiVersion: 1,
  boards: ['ram', 'shared', 'abandoned'].flatMap(
    (boardType) => createBench(parts(), { boardType }).plugin.boards ?? [],
  ),
})
