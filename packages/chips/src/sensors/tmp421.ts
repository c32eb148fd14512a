import type { Chip, ChipLink } from '@claw/core'
import { readByte, readWord, span, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { awaitConversion, type Values } from './conversion.js'

const LOCAL = 0x00
const REMOTE = 0x01
const STATUS = 0x08
const CONFIGURATION_1 = 0x09
const CONFIGURATION_2 = 0x0a
const ONE_SHOT = 0x0f

const BUSY = 0x80
const SD = 0x40
const RANGE = 0x04
const LEN = 0x08
const REN = 0x10
/** In a temperature's low byte: the diode is open, or the supply is too low. */
const OPEN = 0x01
const PVLD = 0x02
const CHANNEL_MS = 130

/** SBOS398C, tables 1 and 2: two's complement, or in the extended range an offset of 64 °C. */
function toCelsius(word: number, extended: boolean): number {
  const sixteenths = extended ? (word >> 4) - 64 * 16 : (word << 16) >> 20
  return sixteenths / 16
}

async function measure(link: ChipLink): Promise<Values> {
  const configuration = await readByte(link, CONFIGURATION_1)
  const enabled = await readByte(link, CONFIGURATION_2)
  if (configuration & SD) {
    await write(link, [ONE_SHOT, 0])
    await awaitConversion(
      link,
      2 * CHANNEL_MS,
      async () => !((await readByte(link, STATUS)) & BUSY),
    )
  }
  const remote = await readWord(link, REMOTE)
  const local = await readWord(link, LOCAL)
  const extended = Boolean(configuration & RANGE)
  const values: Values = {}
  if (enabled & LEN && !(local & PVLD)) values.temperature_c = toCelsius(local, extended)
  if (enabled & REN) {
    if (remote & (OPEN | PVLD)) values.remote_fault = remote & PVLD ? 'low supply' : 'open diode'
    else values.remote_temperature_c = toCelsius(remote, extended)
  }
  return values
}

export const tmp421: Chip = {
  name: 'tmp421',
  ranges: { temperature_c: [-55, 127], remote_temperature_c: [-55, 150] },
  bus: 'i2c',
  addresses: [...span(0x1c, 0x1f), 0x2a, ...span(0x4c, 0x4f)],
  registerBytes: 1,
  identify: idRegisters([0xfe, 0x55], [0xff, 0x21]),
  measure,
}
