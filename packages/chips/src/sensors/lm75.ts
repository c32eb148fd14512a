// The LM75 and the thermometers that share its registers. None has an ID.
import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { readByte, readSignedWord, readWord, span, write, writeWord } from '../i2c.js'
import { pause, theChip } from './conversion.js'
import { tmp102Registers } from './register-maps.js'

const TEMPERATURE = 0x00
const CONFIGURATION = 0x01
/** In the first byte of the configuration. */
const SD = 0x01
const OS = 0x80

/** Two's complement in 1/256 °C, of which only the first `bits` are defined. */
const toCelsius = (word: number, bits: number) => (word >> (16 - bits)) / 2 ** (bits - 8)

const family = { bus: 'i2c', registerBytes: 1, ranges: { temperature_c: [-55, 125] } } as const

const withBits = (bits: number) => async (link: ChipLink) => {
  if ((await readByte(link, CONFIGURATION)) & SD) {
    throw new ClawError(
      'unsupported',
      `${theChip(link)} is shut down, so its temperature is stale. Clear bit 0 of register 0x01.`,
    )
  }
  return { temperature_c: toCelsius(await readSignedWord(link, TEMPERATURE), bits) }
}

export const lm75: Chip = {
  ...family,
  name: 'lm75',
  aliases: ['lm75a'],
  addresses: span(0x48, 0x4f),
  measure: withBits(9),
}

/** NXP's, as in Linux's lm75.c. */
export const lm75b: Chip = { ...lm75, name: 'lm75b', aliases: [], measure: withBits(11) }

export const tmp102: Chip = {
  ...family,
  name: 'tmp102',
  aliases: ['tmp112'],
  ranges: { temperature_c: [-55, 150] },
  registers: tmp102Registers,
  addresses: span(0x48, 0x4b),
  async measure(link) {
    const configuration = await readWord(link, CONFIGURATION)
    if (configuration & (SD << 8)) {
      await writeWord(link, CONFIGURATION, configuration | (OS << 8))
      await pause(link, 35)
    }
    // SBOS397C, "Temperature Register": bit 0 marks the extended mode, with 13 bits.
    const word = await readSignedWord(link, TEMPERATURE)
    return { temperature_c: (word >> (word & 1 ? 3 : 4)) / 16 }
  },
}

export const tmp105: Chip = {
  ...family,
  name: 'tmp105',
  addresses: [0x48, 0x49],
  async measure(link) {
    const configuration = await readByte(link, CONFIGURATION)
    // R1 and R0 add up to three bits to the nine, and each doubles the conversion time.
    const extraBits = (configuration >> 5) & 0b11
    if (configuration & SD) {
      await write(link, [CONFIGURATION, configuration | OS])
      await pause(link, 37.5 * 2 ** extraBits)
    }
    return { temperature_c: toCelsius(await readSignedWord(link, TEMPERATURE), 9 + extraBits) }
  },
}
