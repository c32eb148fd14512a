import { createFolder } from '@claw/fixtures'
import { lifecycleContract, serialContract } from '@claw/testkit'
import { test } from 'vitest'
import { startTarget } from '../test/bench.js'
import { gdbBoard } from './board.js'
import { settings } from './settings.js'

const context = { options: {}, env: {}, home: createFolder(), safeLevels: () => [], notify() {} }
const create = (entry) => gdbBoard.create({ name: 'mcu', settings: settings.parse(entry) }, context)

let target: Awaited<ReturnType<typeof startTarget>>
let received: number[]

async function overTcp() {
  target = await startTarget({ rtt: true })
  received = []
  target.chip.rtt.onReceive = (bytes) => received.push(...bytes)
  return create({ server: target.server, rtt: true })
}

lifecycleContract(test, { peripheral: () => create({ server: 'sim', rtt: true }) })

lifecycleContract((name, run) => test(`over TCP: ${name}`, run), {
  peripheral: overTcp,
  cable: { unplug: () => target.hangUp(), plugIn() {} },
})

serialContract(test, {
  peripheral: overTcp,
  farEnd: {
    write: (bytes) => target.chip.rtt.print(bytes),
    received: () => Uint8Array.from(received),
  },
  unplug: () => target.hangUp(),
})
