// One view of several benches, through Debian's nats-server.
import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import chips from '@claw/chips'
import { CLAW, createFolder, runClaw, startMcp } from '@claw/fixtures'
import { serveFleet } from '@claw/fleet'
import { createBench, SpiFlash } from '@claw/sim'
import { expect, test } from 'vitest'
import { closing, createBenchFolder, eventually, start, startFleet } from '../fleet/index.js'
import { startClaw } from '../test/cli-process.js'

const confirm = true
const ASKS = '[policy]\naccess = "ask"'
const flashBench = (sizeBytes) => [
  createBench({ spi: new SpiFlash({ sizeBytes, timeScale: 0 }) }).plugin,
  chips,
]

test('an agent sees each tool once, and each call reaches the bench that it names', async () => {
  const fleet = await startFleet(['b1', 'b2', 'b3'])
  const [b1, b2] = await Promise.all([
    fleet.addBench('b1', { labels: { board: 'nucleo' } }),
    fleet.addBench('b2'),
  ])
  const client = closing((await startMcp([], { env: fleet.env('alice') })).client)
  const names = async () => (await client.listTools()).tools.map(({ name }) => name)
  const call = (name, args) => client.callTool({ name, arguments: args })
  expect(await names()).toEqual(['bench_list', ...b1.claw.tools().map(({ name }) => name)])

  expect((await call('bench_list', {})).content[0].text).toBe(
    'b1: board=nucleo; devices: relay0; free\nb2: devices: relay0; free',
  )
  expect((await call('mark', { bench: 'b2', text: 'here', confirm })).isError).toBeFalsy()
  expect((await call('mark', { text: 'nowhere', confirm })).content[0].text).toMatch('which bench')
  expect((await call('mark', { bench: 'b11', text: 'typo', confirm })).content[0].text).toMatch(
    'no bench "b11". Did you mean "b1"?',
  )
  expect([b1.ledger(), b2.ledger()]).toEqual([[], ['here']])
  expect((await b2.log()).findLast(({ tool }) => tool === 'mark')).toMatchObject({
    user: 'alice',
    client: expect.stringMatching(/^test#.*@alice$/),
  })

  await fleet.addBench('b3', { only: flashBench(2 ** 20) })
  await eventually(async () => expect(await names()).toContain('memory_read'))
  expect(await names()).toEqual([...new Set(await names())])
})

test('progress, cancellation, jobs, events and questions cross', async () => {
  const fleet = await startFleet()
  const [, asking] = await Promise.all([
    fleet.addBench('b1', { only: flashBench(2 ** 22) }),
    fleet.addBench('b2', { config: ASKS }),
  ])
  const cwd = createFolder()
  const [alice, olga] = [
    await fleet.join('alice', { cwd }),
    await fleet.join('olga', { operator: true }),
  ]
  const seen = new Set()
  void (async () => {
    for await (const { bench, tool } of olga.events({ after: 0 })) seen.add(`${bench} ${tool}`)
  })()

  const dump = { bench: 'b1', chip: 'spi-nor', file: 'dump.bin' }
  const cancelling = new AbortController()
  const options = { signal: cancelling.signal, onProgress: () => cancelling.abort() }
  expect(await alice.call('memory_read', dump, options)).toMatchObject({ code: 'cancelled' })
  expect(existsSync(join(cwd, 'dump.bin'))).toBe(false)

  const { job } = (await alice.call('memory_read', { ...dump, background: true })).data
  const status = await alice.call('job_status', { bench: 'b1', job, wait_ms: 60_000 })
  expect(status.data.result).toMatchObject({ success: true })
  expect(readFileSync(join(cwd, 'dump.bin')).length).toBe(2 ** 22)

  const questions = []
  const approve = async (question) => questions.push(question) > 1
  for (const text of ['refused', 'allowed']) {
    await alice.call('mark', { bench: 'b2', text, confirm }, { approve })
  }
  expect(questions[0]).toMatch(/^On bench b2: /)
  expect(asking.ledger()).toEqual(['allowed'])
  await eventually(() =>
    expect([...seen]).toEqual(expect.arrayContaining(['b1 memory_read', 'b2 mark'])),
  )
})

test('`claw approve` answers for every bench', async () => {
  const fleet = await startFleet()
  const [, b2] = await Promise.all(
    ['b1', 'b2'].map((name) => fleet.addBench(name, { config: ASKS })),
  )
  const approver = startClaw('approve', { env: fleet.env('olga'), terminal: true })
  await approver.shows('now appear here')
  const alice = await fleet.join('alice')
  const calling = eventually(async () => {
    const result = await alice.call('mark', { bench: 'b2', text: 'approved', confirm })
    expect(result.error).toBeUndefined()
  })
  await approver.shows('@alice, on bench b2')
  approver.type('y\r')
  await calling
  expect(b2.ledger()).toEqual(['approved'])
})

test('a stop goes to all, and names a bench that has died until that one is forgotten', async () => {
  const fleet = await startFleet(['b1', 'b2', 'b3'])
  const table = `[fleet]\nnats = "${fleet.nats}"\nbench = "b2"\ncreds = "${fleet.login('b2').creds}"\nlabels = { rack = 7 }`
  const { cwd, env } = createBenchFolder(table)
  const b2 = start([process.execPath, CLAW, 'serve'], { cwd, env })
  const [b1, b3] = await Promise.all([
    fleet.addBench('b1'),
    fleet.addBench('b3'),
    b2.shows('In the fleet as b2'),
  ])
  const claw = (line, name = 'alice') => runClaw(line.split(' '), { env: fleet.env(name) })
  expect((await claw('bench list')).stdout).toMatch(/b2 +free +rack=7 +relay0/)
  await claw('gpio write K1 high --yes --bench b1')
  expect((await claw('who', 'olga')).stdout).toMatch(/b1\/relay0 +K1 +high/)

  await Promise.all([b2.kill(), b3.member.close()])
  const { status, stdout } = await claw('stop --json')
  expect(status).toBe(1)
  expect(JSON.parse(stdout).data).toEqual({ stopped: ['b1/relay0'], missing: ['b2'] })
  expect(b1.ledger()).toEqual(['K1 high', expect.stringMatching(/^K1 (?!high)/)])

  expect((await claw('bench forget b2')).stderr).toMatch('only an operator')
  expect(await claw('bench forget b2', 'olga')).toMatchObject({ status: 0 })
  expect(await claw('stop --latch', 'olga')).toMatchObject({ status: 0 })
  expect(await b1.claw.call('mark', { text: 'x', confirm })).toMatchObject({ code: 'denied' })
  expect(await claw('resume', 'olga')).toMatchObject({ status: 0 })
  expect(await b1.claw.call('mark', { text: 'x', confirm })).toMatchObject({ success: true })
})

test('a stop of the fleet overtakes no call that was sent before it', async () => {
  const fleet = await startFleet()
  const b1 = await fleet.addBench('b1')
  const alice = await fleet.join('alice')
  const writing = alice.call('gpio_write', { bench: 'b1', pin: 'K1', value: 1, confirm })
  expect(await alice.call('device_stop')).toMatchObject({ success: true })
  expect(await writing).toMatchObject({ code: 'cancelled' })
  expect(b1.ledger()).toEqual([])
})

test('a second bench with the same name is refused, and the first goes on', async () => {
  const fleet = await startFleet()
  const first = await fleet.addBench('b1')
  await expect(fleet.addBench('b1')).rejects.toThrow('already has a bench named b1')
  await (await fleet.join('alice')).call('mark', { bench: 'b1', text: 'first', confirm })
  expect(first.ledger()).toEqual(['first'])
  await first.member.close()
  closing(await serveFleet(first.claw, { ...fleet.login('b1'), bench: 'b1' }))
})

test("a 32 MiB image goes to a remote flash and back, and a model's paths obey the caller's policy", async () => {
  const fleet = await startFleet()
  const bench = await fleet.addBench('b1', { only: flashBench(2 ** 25) })
  const image = randomBytes(2 ** 25)
  const place = { cwd: createFolder({ 'image.bin': image }), env: fleet.env('alice') }
  const claw = (line) => runClaw(`${line} --chip spi-nor --bench b1`.split(' '), place)
  expect(await claw('memory write --file image.bin --yes')).toMatchObject({ status: 0 })
  expect(await claw('memory read --file back.bin')).toMatchObject({ status: 0 })
  expect(readFileSync(join(place.cwd, 'back.bin')).equals(image)).toBe(true)
  expect(existsSync(join(bench.cwd, 'back.bin'))).toBe(false)

  const agent = await fleet.join('alice', { cwd: place.cwd })
  const file = join(bench.cwd, 'private.bin')
  writeFileSync(file, 'private')
  const args = { bench: 'b1', chip: 'spi-nor', file, confirm }
  expect(await agent.call('memory_write', args)).toMatchObject({ code: 'denied' })
})
