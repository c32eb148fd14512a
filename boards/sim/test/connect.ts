import { toHex } from '@claw/core'
import { createHarness } from '@claw/testkit'
import { createBench } from '../src/index.js'

export const bytes = (hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex')

/** A connected bench of these parts, by default sim0's. */
export async function connect(parts) {
  const bench = createBench(parts)
  const { peripheral, send } = await (await createHarness(bench.plugin)).create()
  await peripheral.connect()
  return { bench, peripheral, send }
}

/** Returns a function that makes one transfer to the part: hex is written, and a number is read. */
export async function fitI2c(part, fittedAt) {
  const { send } = await connect({ i2c: { [fittedAt]: part } })
  const at =
    (addr) =>
    async (...steps) => {
      const operations = steps.map((step) =>
        typeof step === 'number' ? { read: step } : { write: bytes(step) },
      )
      return (await send('i2c.transfer', { addr, operations })).reads.map(toHex).join(' ')
    }
  return Object.assign(at(fittedAt), { at })
}
