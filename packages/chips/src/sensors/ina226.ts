import type { Chip, ChipLink } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readSignedWord, readWord, span, writeWord } from '../i2c.js'
import { idRegisters, TI } from '../identify/id-registers.js'
import { pause, round } from './conversion.js'
import { ina226Registers } from './register-maps.js'

const CONFIGURATION = 0x00
const SHUNT_VOLTAGE = 0x01
const BUS_VOLTAGE = 0x02

const AVG = 0x0e00
const MODE = 0b111
const BOTH_TRIGGERED = 0b011
const BOTH_CONTINUOUS = 0b111
/** Two conversions of 8.244 ms, with room for a slow oscillator. */
const LONGEST_MS = 20

/** Steps of 2.5 µV and 1.25 mV. */
async function readVoltages(link: ChipLink) {
  const shunt = await readSignedWord(link, SHUNT_VOLTAGE)
  const bus = await readWord(link, BUS_VOLTAGE)
  return {
    bus_v: round(bus * 1.25e-3, 5),
    shunt_v: round(shunt * 2.5e-6, 7),
    clipped: Math.abs(shunt) >= 0x7fff || bus >= 0x7fff,
  }
}

export const ina226: Chip = {
  name: 'ina226',
  bus: 'i2c',
  addresses: span(0x40, 0x4f),
  registerBytes: 1,
  identify: idRegisters(TI, [0xff, 0x2260, 0xfff0]),
  ranges: { bus_v: [0, 36] },
  registers: ina226Registers,
  async measure(link) {
    const found = await readWord(link, CONFIGURATION)
    if ((found & MODE) === BOTH_CONTINUOUS) return readVoltages(link)
    const trigger = async () => {
      await writeWord(link, CONFIGURATION, (found & ~(AVG | MODE)) | BOTH_TRIGGERED)
      // Reading its ready flag would also clear a latched alert.
      await pause(link, LONGEST_MS)
      return readVoltages(link)
    }
    const restore = (signal: AbortSignal) => writeWord(link, CONFIGURATION, found, signal)
    return withUndo(trigger, restore, 'It may be left in triggered mode.')
  },
}
