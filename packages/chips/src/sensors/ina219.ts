import { type Chip, type ChipLink, ClawError, formatHex } from '@claw/core'
import { withUndo } from '@claw/tools'
import { ignoreNack, readSignedWord, readWord, span, writeWord } from '../i2c.js'
import { awaitConversion, round, theChip } from './conversion.js'
import { ina226 } from './ina226.js'

const CONFIGURATION = 0x00
const SHUNT_VOLTAGE = 0x01
const BUS_VOLTAGE = 0x02

/** It is clear in an INA219, and set in the INA226 family, whose steps differ. */
const RESERVED = 0x4000
const BRNG = 0x2000
const MODE = 0b111
const BOTH_TRIGGERED = 0b011
const BOTH_CONTINUOUS = 0b111
const CNVR = 0x02

/** A BADC or SADC field with its top bit set averages up to 128 samples of 586 µs at most. */
const longestMs = (field: number) => 0.586 * (field & 0b1000 ? 2 ** (field & 0b111) : 1)

/** SBOS448G, section 8.6.3: steps of 10 µV and 4 mV in every range. The range only clips. */
async function readVoltages(link: ChipLink, configuration: number) {
  const shunt = await readSignedWord(link, SHUNT_VOLTAGE)
  const bus = (await readWord(link, BUS_VOLTAGE)) >> 3
  const shuntLimit = 4000 << ((configuration >> 11) & 0b11)
  const busLimit = configuration & BRNG ? 8000 : 4000
  return {
    bus_v: round(bus * 4e-3, 3),
    shunt_v: round(shunt * 10e-6, 5),
    clipped: Math.abs(shunt) >= shuntLimit || bus >= busLimit,
  }
}

async function otherPart(link: ChipLink, configuration: number): Promise<ClawError> {
  const what = (await ina226.identify?.(link).catch(ignoreNack))
    ? 'an INA226, not an INA219. Read it as "ina226"'
    : `no INA219: its configuration is ${formatHex(configuration, 4)}. i2c_identify may name it`
  return new ClawError('protocol', `${theChip(link)} is ${what}.`)
}

/** It gives no current, since the chip does not know its shunt's resistance. */
export const ina219: Chip = {
  name: 'ina219',
  ranges: { bus_v: [0, 26] },
  bus: 'i2c',
  addresses: span(0x40, 0x4f),
  registerBytes: 1,
  async measure(link) {
    const found = await readWord(link, CONFIGURATION)
    if (found & RESERVED) throw await otherPart(link, found)
    if ((found & MODE) === BOTH_CONTINUOUS) return readVoltages(link, found)
    const trigger = async () => {
      await writeWord(link, CONFIGURATION, (found & ~MODE) | BOTH_TRIGGERED)
      await awaitConversion(link, longestMs(found >> 7) + longestMs(found >> 3), async () => {
        return Boolean((await readWord(link, BUS_VOLTAGE)) & CNVR)
      })
      return readVoltages(link, found)
    }
    const restore = (signal: AbortSignal) => writeWord(link, CONFIGURATION, found, signal)
    return withUndo(trigger, restore, 'It may be left in triggered mode.')
  },
}
