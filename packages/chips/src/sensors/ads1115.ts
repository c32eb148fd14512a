import type { Chip, ChipLink } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readSignedWord, readWord, span, writeWord } from '../i2c.js'
import { awaitConversion, round, type Values } from './conversion.js'

const CONVERSION = 0x00
const CONFIG = 0x01

const OS = 0x8000
const MUX = 0x7000
const SINGLE_SHOT = 0x0100
const COMPARATOR_OFF = 0b11

/** By the MUX and PGA fields. */
const INPUTS = ['ain0_ain1', 'ain0_ain3', 'ain1_ain3', 'ain2_ain3', 'ain0', 'ain1', 'ain2', 'ain3']
const RANGES_V = [6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256]
const SINGLE_ENDED = [4, 5, 6, 7]

interface Model {
  ratesHz: number[]
  /** Its highest code. The ADS1015's 12 bits are at the top of the word. */
  fullScale: number
}

async function convert(
  link: ChipLink,
  config: number,
  input: number,
  rateHz: number,
): Promise<number> {
  await writeWord(link, CONFIG, (config & ~MUX) | (input << 12) | OS)
  // Its oscillator may be a tenth slow.
  const longestMs = 1100 / rateHz
  await awaitConversion(link, longestMs, async () => Boolean((await readWord(link, CONFIG)) & OS))
  return readSignedWord(link, CONVERSION)
}

/** The code of each input that can be read without upsetting whatever set the chip up. */
async function readCodes(
  link: ChipLink,
  config: number,
  rateHz: number,
): Promise<Map<number, number>> {
  const chosen = (config & MUX) >> 12
  const codes = new Map<number, number>()
  if (!(config & SINGLE_SHOT)) return codes.set(chosen, await readSignedWord(link, CONVERSION))
  // Another input could trip the comparator, and with it whatever ALERT is wired to.
  const others = (config & COMPARATOR_OFF) === COMPARATOR_OFF ? SINGLE_ENDED : []
  const convertAll = async () => {
    for (const input of new Set([...others, chosen])) {
      codes.set(input, await convert(link, config, input, rateHz))
    }
    return codes
  }
  const restore = (signal: AbortSignal) => writeWord(link, CONFIG, config & ~OS, signal)
  return withUndo(convertAll, restore, 'It may be left set to another input.')
}

const createChip = (name: string, { ratesHz, fullScale }: Model): Chip => ({
  name,
  bus: 'i2c',
  addresses: span(0x48, 0x4b),
  registerBytes: 1,
  measureWrites: true,
  async measure(link) {
    const config = await readWord(link, CONFIG)
    const rangeV = RANGES_V[(config >> 9) & 0b111] ?? 0
    const codes = await readCodes(link, config, ratesHz[(config >> 5) & 0b111] ?? 1)
    const values: Values = {}
    for (const [input, code] of codes)
      values[`${INPUTS[input]}_v`] = round((code * rangeV) / 2 ** 15, 7)
    const clipped = [...codes.values()].some((code) => code >= fullScale || code === -0x8000)
    return { ...values, range_v: rangeV, clipped }
  },
})

export const ads1115 = createChip('ads1115', {
  ratesHz: [8, 16, 32, 64, 128, 250, 475, 860],
  fullScale: 0x7fff,
})

export const ads1015 = createChip('ads1015', {
  ratesHz: [128, 250, 490, 920, 1600, 2400, 3300, 3300],
  fullScale: 0x7ff0,
})
