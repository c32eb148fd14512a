import type { Claw } from '@claw/core'
import { joinFleet, lockAnyBench } from '@claw/fleet'
import { connect } from '@nats-io/transport-node'
import { startFleet } from '../nats.js'
import { type Cost, runProgram, succeeded } from '../place.js'
import { compare, pick, type Row } from '../row.js'
import { interleave, timeMs } from '../samples.js'

const MIB = 2 ** 20
const CALLS = { rounds: 30, block: 100, warmUp: 20 }
const READ = { bench: 'b0', addr: 0x48, register: 0, len: 2 }

const read = (claw: Claw) => timeMs(async () => succeeded(await claw.call('i2c_read', READ)))

type Site = Awaited<ReturnType<typeof startFleet>> & { count: number; claw: Claw }

async function withFleet<T>(count: number, work: (site: Site) => Promise<T>): Promise<T> {
  const fleet = await startFleet(count, 'fleet-benches', String(count))
  try {
    const claw = await joinFleet(fleet.login)
    return await work({ ...fleet, count, claw }).finally(() => claw.close())
  } finally {
    await fleet.end()
  }
}

async function againstBare({ claw, login }: Site): Promise<Row> {
  const bare = await connect({ servers: login.nats, user: 'b', pass: 'b' })
  const request = async () => (await bare.request('echo', JSON.stringify(READ))).json()
  const sides = { claw: () => read(claw), baseline: () => timeMs(request) }
  const times = await interleave(sides, CALLS).finally(() => bare.close())
  return compare('A logged I2C read on NATS, against a bare request', times, 'ms', { atMost: 2 })
}

const list = ({ claw, count }: Site) =>
  timeMs(async () => {
    const { benches } = succeeded(await claw.call('bench_list'))
    if (Object(benches).length !== count) throw new Error('a bench did not answer.')
  })

const lock = ({ login }: Site) =>
  timeMs(async () => (await lockAnyBench({ ...login, labels: { board: 'sim' } })).claw.close())

export const fleet = (): Promise<Row[]> =>
  withFleet(20, (small) =>
    withFleet(200, async (large) => {
      const both = (work: (site: Site) => Promise<number>, plan: typeof CALLS) =>
        interleave({ claw: () => work(large), baseline: () => work(small) }, plan)
      const few = { rounds: 15, block: 1, warmUp: 2 }
      const title = '200 benches against 20'
      return [
        await againstBare(small),
        compare(`${title}: a call`, await both(({ claw }) => read(claw), CALLS), 'ms', {
          atMost: 1.2,
        }),
        compare(`${title}: listing`, await both(list, few), 'ms', { atMost: 10 }),
        compare(`${title}: connecting and locking`, await both(lock, few), 'ms', { atMost: 10 }),
      ]
    }),
  )

async function transfer(way: string, bytes: number) {
  const { login, end } = await startFleet(1, 'fleet-flash')
  let last = ''
  const running = runProgram<Cost>('fleet-transfer', login.nats, login.creds, way, bytes)
  const caller = await running.finally(async () => {
    last = await end()
  })
  return { caller, bench: JSON.parse(last) as Cost }
}

export async function fleetFiles(): Promise<Row[]> {
  const rows: Row[] = []
  for (const [way, title] of Object.entries({ read: 'A dump', write: 'An image' })) {
    const sides = { claw: () => transfer(way, 32 * MIB), baseline: () => transfer(way, 3 * MIB) }
    const costs = await interleave(sides, { rounds: 1 })
    for (const end of ['caller', 'bench'] as const) {
      const peaks = pick(costs, (cost) => cost[end].peakMb)
      const measure = `${title} of 32 MiB against 3, on NATS: the ${end}'s peak memory`
      rows.push(compare(measure, peaks, 'MB', { atMost: 1.5 }))
    }
  }
  return rows
}
