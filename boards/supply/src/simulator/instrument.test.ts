import { expect, test } from 'vitest'
import { modelNamed } from '../models.js'
import { SimulatedSupply } from './instrument.js'

test.each([
  ['VOLT 3.3, (@2)', '-113'],
  ['CH2:VOLT 3.3', '-113'],
  ['VSET1:03.30', '-113'],
  [':OUTP:PAIR?', '-113'],
  [':SOUR2:VOLTS 3.3', '-113'],
  [':SOUR4:VOLT 3.3', '-222'],
  [':SOUR3:VOLT 6', '-222'],
  [':OUTP CH2,MAYBE', '-222'],
])('a simulated DP832 rejects "%s"', (command, code) => {
  const supply = new SimulatedSupply(modelNamed('DP832'))
  expect(supply.receive(command)).toBe('')
  expect(supply.receive(':SYST:ERR?').split(',')[0]).toBe(code)
  expect(supply.panel.outputs.filter(({ on, setVolts }) => on || setVolts)).toEqual([])
})
