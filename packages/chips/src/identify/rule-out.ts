// To some parts a register number is data or a command. Before one is sent to an unknown chip,
// every such part that could have its address must be ruled out by plain reads, which write nothing.
import { type Chip, type ChipLink, ClawError, toHex } from '@claw/core'
import { ignoreNack, read } from '../i2c.js'

/** True if the chip did something that the part cannot do. */
type Test = (link: ChipLink) => Promise<boolean>

const spread = (bytes: Uint8Array) => Math.max(...bytes) - Math.min(...bytes)

/** An SMBus adapter reads only one byte at a time without a register. */
async function readAnyhow(link: ChipLink, length: number): Promise<Uint8Array> {
  try {
    return await read(link, length)
  } catch (error) {
    if (ClawError.from(error).code !== 'unsupported') throw error
    const bytes = new Uint8Array(length)
    for (const index of bytes.keys()) bytes.set(await read(link, 1), index)
    return bytes
  }
}

/**
 * A switch repeats one byte, an HT16K33 its 16 bytes of display or 6 of keys, and an MS5611 has
 * one result to give. So none gives two different patterns of 48, as a map of registers does.
 */
const walksRegisters: Test = async (link) => {
  const patterns = new Set<string>()
  // Twice round 256 registers, of which only the ID may differ from the rest.
  for (let count = 0; count < 11 && patterns.size < 2; count++) {
    const bytes = await readAnyhow(link, 48)
    if (spread(bytes) > 0) patterns.add(toHex(bytes))
  }
  return patterns.size > 1
}

/** After at most three bytes of result, an MCP342x repeats its settings, where only bit 7 moves. */
const goesOnPastResult: Test = async (link) => {
  for (let count = 0; count < 18; count++) {
    const rest = (await read(link, 15)).subarray(3)
    if (spread(rest.map((byte) => byte & 0x7f)) > 0) return true
  }
  return false
}

const ADC_NOISE = 8

/**
 * Each byte from a PCF8591 is a new sample, of one input or of the next in turn. A steady input
 * gives no pattern, a moving one does not repeat, and inputs in turn cannot start at the same one
 * after reads of both 8 and 9. A register starts again at every read.
 */
const repeatsOneRegister: Test = async (link) => {
  // A thermometer may finish a conversion between two reads.
  for (let attempt = 0; attempt < 2; attempt++) {
    const first = await read(link, 8)
    const later = [await read(link, 9), await read(link, 8)]
    const same = later.every((bytes) => first.equals(bytes.subarray(0, first.length)))
    if (same) return spread(first) > ADC_NOISE
  }
  return false
}

/** SBAS276A, "Reading from the ADS1110": two bytes of result, its settings, and then only 0xFF. */
const goesOnPastSettings: Test = async (link) => {
  const [, , settings, ...rest] = await read(link, 8)
  return settings === 0xff || rest.some((byte) => byte !== 0xff)
}

/** A port expander such as the MAX7320 repeats its one byte, and takes any byte as its outputs. */
const variesInOneRead: Test = async (link) => {
  // Once round 256 registers.
  for (let count = 0; count < 6; count++) if (spread(await readAnyhow(link, 48)) > 0) return true
  return false
}

/** Stands for every such part, known or not, so it can have any address. */
const LATCH: Chip = { name: 'one-byte latch, which it reads like', bus: 'i2c' }

/** An SHT3x or SHT4x gives each result once, and then refuses reads. */
const answersWhileIdle: Test = async (link) => {
  for (let count = 0; count < 3; count++) await read(link, 1)
  return true
}

/** A part that is not here cannot be ruled out: a PCF8574's inputs, say, can read as anything. */
const TESTS = new Map<string, Test>([
  ['tca9548a', walksRegisters],
  ['ht16k33', walksRegisters],
  ['ms5611', walksRegisters],
  ['mcp3421', goesOnPastResult],
  ['pcf8591', repeatsOneRegister],
  ['ads7830', repeatsOneRegister],
  ['ads1110', goesOnPastSettings],
  ['sht3x', answersWhileIdle],
  ['sht4x', answersWhileIdle],
])

async function passes(test: Test, link: ChipLink): Promise<boolean | undefined> {
  try {
    return await test(link)
  } catch (error) {
    return ClawError.from(error).code === 'unsupported' ? false : ignoreNack(error)
  }
}

/** Those of `parts` that the chip may still be. It reads no more than could clear them all. */
export async function ruleOut(link: ChipLink, parts: Chip[]): Promise<Chip[]> {
  const tests = parts.map(({ name }) => TESTS.get(name))
  if (tests.includes(undefined)) return parts
  const passed = new Set<Test | undefined>()
  for (const test of new Set(tests)) if (test && (await passes(test, link))) passed.add(test)
  const remaining = parts.filter((_, index) => !passed.has(tests[index]))
  return remaining.length > 0 || (await passes(variesInOneRead, link)) ? remaining : [LATCH]
}
