// `claw lock --label`, through Debian's nats-server.
import { CLAW, runClaw } from '@claw/fixtures'
import { lockAnyBench } from '@claw/fleet'
import { expect, test, vi } from 'vitest'
import { closing, eventually, overlapsIn, start, startFleet } from '../fleet/index.js'

const NODE = process.execPath
const labels = { board: 'nucleo' }
const LOCK = [NODE, CLAW, 'lock', '--label', 'board=nucleo', '--wait', '4m', '--']

test('twenty CI jobs share five benches by label: all finish, and none overlaps', async () => {
  const names = ['b1', 'b2', 'b3', 'b4', 'b5']
  const fleet = await startFleet([...names, 'other'])
  const [other, ...benches] = await Promise.all([
    fleet.addBench('other', { labels: { board: 'pico' } }),
    ...names.map((name) => fleet.addBench(name, { labels })),
  ])
  const mark = (text) => `"${NODE}" "${CLAW}" mark ${text} --yes`
  const jobs = Array.from({ length: 20 }, (_, at) => `job${at}`)
  const running = jobs.map((job) =>
    start([...LOCK, 'sh', '-ec', `${mark(`${job}:start`)}; ${mark(`${job}:end`)}`], {
      env: fleet.env('alice'),
    }),
  )
  for (const job of running) expect(await job.status, job.printed()).toBe(0)
  const ledgers = benches.map(({ ledger }) => ledger())
  expect(ledgers.flat().sort()).toEqual(
    jobs.flatMap((job) => [`${job}:start`, `${job}:end`]).sort(),
  )
  expect(ledgers.flatMap(overlapsIn)).toEqual([])
  expect(ledgers.filter((ledger) => ledger.length > 0).length).toBeGreaterThan(1)
  expect(other.ledger()).toEqual([])
})

test('waiters get a bench in the order in which they came', async () => {
  const fleet = await startFleet()
  const { claw } = await fleet.addBench('b1', { labels })
  const take = (client) => lockAnyBench({ ...fleet.login('alice'), labels, client, waitMs: 60_000 })
  const first = await take('first')
  const calls = vi.spyOn(claw, 'call')
  const order = []
  const waiting = []
  for (const name of ['a', 'b', 'c', 'd']) {
    waiting.push(take(name).then((held) => order.push(name) && held.claw.close()))
    await eventually(() =>
      expect(
        calls.mock.calls.some(
          ([, args, { client }]) => client === `${name}@alice` && args.wait_ms > 0,
        ),
      ).toBe(true),
    )
  }
  await first.claw.close()
  await Promise.all([
    ...waiting,
    take('late').then((held) => order.push('late') && held.claw.close()),
  ])
  expect(order).toEqual(['a', 'b', 'c', 'd', 'late'])
})

test('a waiter takes a bench that joins later, and leaves the other lines', async () => {
  const fleet = await startFleet()
  await fleet.addBench('b1', { labels })
  const take = (waitMs) => lockAnyBench({ ...fleet.login('alice'), labels, waitMs })
  const first = await take(0)
  const waiting = take(60_000)
  await fleet.addBench('b2', { labels })
  const second = await waiting
  closing(second.claw)
  expect(second.bench).toBe('b2')
  await first.claw.close()
  const third = await take(60_000)
  expect(closing(third.claw) && third.bench).toBe('b1')
})

test('a job that is cancelled frees its bench, and others are told why they get none', async () => {
  const fleet = await startFleet()
  const { ledger } = await fleet.addBench('b1', { labels })
  const env = fleet.env('alice')
  const script = `"${NODE}" "${CLAW}" gpio write K1 high --yes; echo on $CLAW_BENCH; exec sleep 60`
  const job = start([...LOCK, 'sh', '-c', script], { env })
  await job.shows('on b1')
  const claw = (line) => runClaw(line.split(' '), { env })
  expect((await claw('bench list')).stdout).toMatch(/b1 +locked by lock#\d+@alice/)
  expect((await claw('lock --label board=nucleo -- true')).stderr).toMatch(
    /no bench with board=nucleo is free\.\nb1: relay0: locked by lock#/,
  )
  expect((await claw('lock --label board=nucelo --wait 10m -- true')).stderr).toMatch(
    'no bench has board=nucelo',
  )
  job.child.kill('SIGTERM')
  await job.status
  expect(ledger().at(-1)).toMatch(/^K1 (?!high)/)
  expect(await claw('lock --bench b1 -- true')).toMatchObject({ status: 0 })
})
