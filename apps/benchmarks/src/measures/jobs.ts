import { type Spent, spend } from '../jobs/agent.js'
import { JOBS } from '../jobs/scripts.js'
import type { Row } from '../row.js'

const BUDGET: Spent = { calls: 3, characters: 2000 }

const describe = ({ calls, characters }: Spent) =>
  `${calls} ${calls === 1 ? 'call' : 'calls'}, ${characters.toLocaleString('en')} characters`

export async function jobs(): Promise<Row[]> {
  const rows: Row[] = []
  for (const { title, setUp, now, before } of JOBS) {
    const spent = await spend(await setUp(), now)
    const earlier = before && (await spend(await setUp(), before))
    rows.push({
      measure: title,
      claw: describe(spent),
      baseline: earlier ? describe(earlier) : 'Not possible',
      ratio: earlier ? `${(spent.characters / earlier.characters).toPrecision(2)}×` : '',
      reach: `≤ ${describe(BUDGET)}`,
      holds: spent.calls <= BUDGET.calls && spent.characters <= BUDGET.characters,
    })
  }
  return rows
}
