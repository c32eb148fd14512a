import { execFileSync } from 'node:child_process'
import { CLAW, createPlace } from '../place.js'
import { compare, type Row } from '../row.js'
import { interleave, timeMs } from '../samples.js'

export async function startup(): Promise<Row[]> {
  const place = createPlace()
  const running = (args: string[]) => () =>
    timeMs(() => execFileSync(process.execPath, args, place))
  const sides = { claw: running([CLAW, 'i2c', 'scan', '--sim']), baseline: running(['-e', '0']) }
  const times = await interleave(sides, { rounds: 100, warmUp: 3 })
  return [compare('`claw i2c scan --sim`, whole process', times, 'ms', { atMost: 2.5 })]
}
