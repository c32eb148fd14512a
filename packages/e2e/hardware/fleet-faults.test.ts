// Three nats-servers, and three `claw serve` in network namespaces of their own.
import { join } from 'node:path'
import { CLAW, createFolder } from '@claw/fixtures'
import { createServerConfig } from '@claw/fleet'
import { expect, test } from 'vitest'
import { createBenchFolder, eventually, overlapsIn, start, startServer } from '../fleet/index.js'
import { createNetwork } from '../fleet/network.js'

const NAMES = ['cut', 'abandoned', 'restarted']
const NODE = process.execPath
const program = (name) => [NODE, join(import.meta.dirname, '../fleet', name)]
const linesOf = (running) =>
  running
    .printed()
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))

test('with servers, cables, holders and benches failing, no write repeats and no lock is shared', async () => {
  const { hub, address, addMachine } = await createNetwork()
  const keys = createFolder()
  const routes = [0, 1, 2].map((at) => `"nats://127.0.0.1:${6000 + at}"`)
  const serve = (at) =>
    startServer(
      `${createServerConfig({ benches: NAMES, users: ['ci'], keys, listen: `${address}:${4000 + at}` })}
       cluster { name: claw, listen: "127.0.0.1:${6000 + at}", routes: [${routes}] }`,
      hub,
    )
  // Everybody starts on the first server, so that its death is sure to hit them all.
  const first = await serve(0)
  const CLAW_NATS = [0, 1, 2].map((at) => `nats://${address}:${4000 + at}`).join()
  const as = (name, more?) => ({ CLAW_NATS, CLAW_NATS_CREDS: join(keys, `${name}.nk`), ...more })

  const [cut, abandoned, restarted] = await Promise.all(
    NAMES.map(async (name) => {
      const [machine, folder] = [await addMachine(), createBenchFolder()]
      const line = [...machine.inside, NODE, CLAW, 'serve', '--bench', name, '--label', 'pool=ci']
      async function run() {
        const server = start(line, { cwd: folder.cwd, env: as(name, folder.env) })
        await server.shows('In the fleet')
        return server
      }
      return { ...machine, ...folder, name, run, server: await run() }
    }),
  )
  async function hold({ name }) {
    const holder = start([...hub, ...program('holder.mjs')], {
      env: as('ci', { CLAW_BENCH: name }),
    })
    await holder.shows('Locked')
    async function call(...given) {
      const count = linesOf(holder).length
      holder.child.stdin.write(`${JSON.stringify(given)}\n`)
      await eventually(() => expect(linesOf(holder).length).toBeGreaterThan(count))
      return linesOf(holder)[count]
    }
    return { ...holder, call }
  }
  const traffic = start([...hub, ...program('traffic.mjs'), '4'], { env: as('ci') })
  async function goesOnAt(...benches) {
    const counts = benches.map(({ ledger }) => ledger().length)
    for (const [at, { ledger }] of benches.entries()) {
      await eventually(() => expect(ledger().slice(counts[at]).join()).toMatch(/job\d+:7/))
    }
  }
  await goesOnAt(cut, abandoned, restarted)
  const [stranded, doomed] = await Promise.all([hold(cut), hold(abandoned)])
  await Promise.all([serve(1), serve(2)])

  // A server dies with a call inside it. The call arrives once, and the locks hold.
  first.child.kill('SIGSTOP')
  const crossing = stranded.call('mark', { text: 'across the failover' })
  await expect(Promise.race([crossing, new Promise((go) => setTimeout(go, 500))])).resolves.toBe(
    undefined,
  )
  await first.kill()
  expect(await crossing).toMatchObject({ success: true })
  expect(await doomed.call('gpio_write', { pin: 'K1', value: 1 })).toMatchObject({ success: true })
  await goesOnAt(restarted)

  // A bench is cut off, a holder is killed and a bench is restarted, all at once.
  await stranded.call('gpio_write', { pin: 'K1', value: 1 })
  await stranded.call('gpio_write', { pin: 'K2', value: 1, for_ms: 3000 })
  cut.unplug()
  expect(cut.ledger().slice(-2)).toEqual(['K1 high', 'K2 high'])
  const lost = stranded.call('mark', { text: 'into the cut' })
  await doomed.kill()
  await restarted.server.kill()
  await restarted.run()
  await goesOnAt(restarted)

  const stop = start([...hub, NODE, CLAW, 'stop', '--device', 'relay0'], { env: as('ci') })
  expect(await stop.status).toBe(1)
  expect(stop.printed()).toMatch('No answer from: cut. What did not answer is not known to be safe')
  expect(stop.printed()).toMatch('restarted: Stopped: relay0')

  // The timer ends its output first, and then the lock runs out into the safe state.
  const sinceCut = () => cut.ledger().slice(cut.ledger().indexOf('K2 high') + 1)
  await eventually(() => expect(sinceCut().join()).toMatch(/^K2 (?!high).*K1 (?!high)/))
  expect(await lost).toMatchObject({
    code: 'disconnected',
    error: expect.stringContaining('A write may have happened'),
  })
  cut.plugIn()
  await goesOnAt(cut, abandoned, restarted)

  traffic.child.stdin.end()
  expect(await traffic.status).toBe(0)
  const ledgers = [cut, abandoned, restarted].map(({ ledger }) => ledger())
  const marks = ledgers.flat().filter((line) => !/^K\d /.test(line))
  expect(marks).toEqual([...new Set(marks)])
  expect(marks).toContain('across the failover')
  expect(marks).not.toContain('into the cut')
  expect(ledgers.flatMap(overlapsIn)).toEqual([])
  for (const { text, success, error } of linesOf(traffic).filter((line) => line.text)) {
    if (!/may have happened|cancelled/.test(error)) expect(marks.includes(text), text).toBe(success)
  }
})
