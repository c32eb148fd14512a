import { setTimeout as sleep } from 'node:timers/promises'
import { openPage } from '../page.js'
import { program } from '../place.js'
import { bound, compare, pick, type Row } from '../row.js'
import { startServer } from '../server.js'
import { holdLock, outliveAClient, readAndWrite, watchAWhile } from '../soak/clients.js'
import { Tally } from '../soak/tally.js'
import { openDescriptors, residentMb } from '../usage.js'

const CALLS = 1_000_000
const STAGES = 20
/** By the end of these, the heap and the rings of events and of results have filled. */
const WARM_UP_STAGES = 4
const COMPARED_STAGES = 4
/** The server needs a moment to notice the last connections that have closed. */
const SETTLE_MS = 500

export async function soak(): Promise<Row[]> {
  const server = await startServer(`plugins = [${JSON.stringify(program('soak-plugin'))}]\n`)
  const tally = new Tally()
  const [first, second] = [await server.join(), await server.join()]
  const [watcher, survivor] = [await server.join(), await server.join()]
  const [rival, writers] = [await server.join(), await Promise.all([0, 1, 2, 3].map(server.join))]
  const rounds = [
    ...writers.map((claw, id) => () => readAndWrite(tally, claw, id)),
    () => holdLock(tally, first, rival),
    () => holdLock(tally, second, rival),
    () => watchAWhile(tally, watcher),
    () => outliveAClient(tally, survivor, server.place),
  ]

  const page = await openPage(server.place)
  await page.trackDelay()

  const usage: { serverMb: number; descriptors: number; uiMb: number; pageMb: number }[] = []
  for (let stage = 1; stage <= STAGES; stage++) {
    const goal = (CALLS * stage) / STAGES
    await Promise.all(
      rounds.map(async (round) => {
        while (tally.calls < goal) await round()
      }),
    )
    await sleep(SETTLE_MS)
    usage.push({
      serverMb: residentMb(server.pid),
      descriptors: openDescriptors(server.pid),
      uiMb: residentMb(page.pid),
      pageMb: await page.memoryMb(),
    })
    console.error(`${tally.calls} calls:`, usage.at(-1))
  }
  await page.close()
  await server.close()

  const stages = {
    claw: usage.slice(-COMPARED_STAGES),
    baseline: usage.slice(WARM_UP_STAGES, WARM_UP_STAGES + COMPARED_STAGES),
  }
  const growth = (what: string, key: keyof (typeof usage)[0], unit: string, atMost: number) => {
    const figures = pick(stages, (stage) => stage[key])
    return compare(`A million calls, late against early: ${what}`, figures, unit, { atMost })
  }
  return [
    growth('the memory of `claw serve`', 'serverMb', 'MB', 1.1),
    growth('its open files', 'descriptors', 'files', 1),
    growth('the memory of `claw ui`', 'uiMb', 'MB', 1.1),
    growth("the page's memory", 'pageMb', 'MB', 1.25),
    bound('A million calls: wrong answers', tally.wrong, 'answers', 0),
  ]
}
