import { arg, ClawError, defineTool, formatBytes, toHex } from '@claw/core'
import { memoryTarget } from '../capability.js'
import { isDeviceMemory } from '../cortex-m/architecture.js'
import { formatAddress } from '../memory.js'
import { dataPlace, findData } from './places.js'
import { succeed } from './report.js'
import { Target } from './target.js'

export const debugWrite = defineTool({
  name: 'debug_write',
  description: "Write bytes to a debug target's RAM or registers. For flash, use debug_flash.",
  parameters: arg.object({
    at: dataPlace(),
    data: arg.bytes().describe('Hex bytes, lowest address first: the 32-bit 1 is "01 00 00 00"'),
  }),
  effect: 'write',
  needs: 'debug',
  yields: true,
  touches: ({ at, data }) => ({
    targets: [typeof at === 'number' ? memoryTarget({ address: at, len: data.length }) : {}],
  }),
  async execute({ at, data }, context) {
    const target = new Target(context)
    const found = typeof at === 'number' ? { address: at, len: 0 } : await findData(target, at)
    const { address } = found
    if (found.len > 0 && data.length > found.len) {
      const message = `${at} has ${found.len} bytes, so ${data.length} would overwrite what follows it.`
      throw new ClawError('invalid_argument', message)
    }
    await context.send({ name: 'debug.write', params: { address, bytes: data } })
    const result = { address, written: data.length }
    const done = `Wrote ${data.length} ${data.length === 1 ? 'byte' : 'bytes'} at ${formatAddress(address)}`
    // A peripheral's register seldom reads as it was written, and reading can change it.
    if (isDeviceMemory({ address, len: data.length })) return succeed(`${done}.`, result)

    const after = await target.read(address, data.length)
    if (after.equals(data)) return succeed(`${done}.`, { ...result, verified: true })
    const differs = `${done}, but it reads back as ${formatBytes(after.subarray(0, 16))}`
    const mismatch = { ...result, verified: false, hex: toHex(after) }
    if (
      (await context.send({ name: 'debug.wait', params: { timeoutMs: 0 } })).state === 'running'
    ) {
      return succeed(`${differs}. The program has changed it since, or it is not RAM.`, mismatch)
    }
    throw new ClawError('verify_failed', `${differs}. It may not be RAM.`, mismatch)
  },
})
