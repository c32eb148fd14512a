import { type Chip, ClawError } from '@claw/core'
import { readWord, span } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { theChip } from './conversion.js'

const CONFIG = 0x01
const AMBIENT = 0x05
const SHDN = 0x0100

export const mcp9808: Chip = {
  name: 'mcp9808',
  bus: 'i2c',
  addresses: span(0x18, 0x1f),
  registerBytes: 1,
  identify: idRegisters([0x06, 0x0054, 0xffff], [0x07, 0x0400, 0xff00]),
  ranges: { temperature_c: [-40, 125] },
  async measure(link) {
    if ((await readWord(link, CONFIG)) & SHDN) {
      throw new ClawError(
        'unsupported',
        `${theChip(link)} is shut down, so its temperature is stale. Clear bit 8 of register 0x01.`,
      )
    }
    // Three alert flags, then 13 bits of two's complement in 1/16 °C.
    return { temperature_c: (((await readWord(link, AMBIENT)) << 19) >> 19) / 16 }
  },
}
