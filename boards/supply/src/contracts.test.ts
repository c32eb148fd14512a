import { lifecycleContract } from '@claw/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { plugIn } from '../test/cables.js'
import { supplyContract } from '../test/contract.js'
import { supplyBoard } from './board.js'
import { MODELS } from './models.js'
import { settings } from './settings.js'

const found = (entry) => ({ name: 'psu', settings: settings.parse(entry) })

describe.each(['DP832', 'E36312A', 'SPD3303X', 'KA3005P'])('%s on a cable', (model) => {
  const channel = model === 'KA3005P' ? 1 : 2
  let panel
  async function peripheral() {
    const bench = await plugIn(model)
    panel = bench.panel
    onTestFinished(() => expect(panel.errors).toEqual([]))
    return supplyBoard.create(found({ port: bench.port, gap_ms: 0 }), {})
  }
  lifecycleContract(test, { peripheral })
  supplyContract(test, {
    peripheral,
    channel,
    turnKnob: (volts) => panel.setVolts(panel.output(channel), volts),
  })
})

describe.each(MODELS)('the twin of a $name', ({ name: model }) => {
  let twin
  supplyContract(test, {
    peripheral: () => (twin = supplyBoard.twin(found({ model, port: '/nonexistent' }), {})),
    channel: 1,
    turnKnob: (setVolts) => Object.assign(twin.simulation.channel(1), { setVolts }),
  })
})
