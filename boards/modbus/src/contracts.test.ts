import { lifecycleContract } from '@claw/testkit'
import { describe, test } from 'vitest'
import { plugIn } from '../test/cables.js'
import { modbusContract } from '../test/contract.js'
import { modbusBoard } from './board.js'
import { settings } from './settings.js'

const inputs = { input: [0x1234, 0xfffe], discrete: [0, 1] }
const found = (entry) => ({ name: 'plc', settings: settings.parse(entry) })

const onCable = (framing, answer?) => async () => {
  const line = await plugIn(framing)
  if (answer) line.answer = answer
  for (const [table, items] of Object.entries(inputs))
    line.bus.set({ unit: 1, table, register: 0, items })
  return modbusBoard.create(found({ port: line.port, baud_rate: 115_200, timeout_ms: 10_000 }))
}

function twin() {
  const peripheral = modbusBoard.twin(found({ port: '/nonexistent' }))
  for (const [table, items] of Object.entries(inputs))
    peripheral.simulation.set({ table, register: 0 }, ...items)
  return peripheral
}

describe.each([
  ['RTU', onCable('rtu')],
  ['RTU with an echo', onCable('rtu', (reply, request) => Buffer.concat([request, reply]))],
  ['TCP', onCable('tcp')],
  ['a twin', twin],
])('%s', (_, peripheral) => {
  lifecycleContract(test, { peripheral })
  modbusContract(test, { peripheral, inputs })
})
