// These take commands, not register numbers, and guard their results with the same CRC.
import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { ignoreNack, read, span, write } from '../i2c.js'
import { awaitConversion, pause, round, theChip, toPercent } from './conversion.js'
import { checkCrc, checkedWord } from './crc.js'

/** SHT3x-DIS, section 4.13. A Sensirion part refuses reads until it has its result. */
const sensirion =
  (command: number[], longestMs: number, humidity: (fraction: number) => number) =>
  async (link: ChipLink) => {
    await write(link, command)
    const bytes = await awaitConversion(link, longestMs, () => read(link, 6).catch(ignoreNack))
    const fraction = (index: number) => checkedWord(link, bytes, index) / 0xffff
    return {
      temperature_c: round(175 * fraction(0) - 45, 2),
      humidity_percent: toPercent(humidity(fraction(1))),
    }
  }

const family = {
  bus: 'i2c',
  registerBytes: 0,
  measureWrites: true,
  ranges: { temperature_c: [-40, 125] },
} as const

export const sht3x: Chip = {
  ...family,
  name: 'sht3x',
  aliases: ['sht30', 'sht31', 'sht35'],
  addresses: [0x44, 0x45],
  // High repeatability, without the clock stretching that many controllers get wrong.
  measure: sensirion([0x24, 0x00], 16, (fraction) => 100 * fraction),
}

export const sht4x: Chip = {
  ...family,
  name: 'sht4x',
  aliases: ['sht40', 'sht41', 'sht45'],
  addresses: span(0x44, 0x46),
  measure: sensirion([0xfd], 9, (fraction) => 125 * fraction - 6),
}

/** The commands that hold no clock. The chip refuses reads until it has its result. */
const SI_HUMIDITY = 0xf5
const SI_TEMPERATURE = 0xf3

const withOneByteCommands = (longestMs: number) => async (link: ChipLink) => {
  const fraction = async (command: number) => {
    await write(link, [command])
    const bytes = await awaitConversion(link, longestMs, () => read(link, 3).catch(ignoreNack))
    // The CRC starts from 0, and the last two bits are status.
    return (checkedWord(link, bytes, 0, 0) & ~0b11) / 2 ** 16
  }
  return {
    temperature_c: round(175.72 * (await fraction(SI_TEMPERATURE)) - 46.85, 2),
    humidity_percent: toPercent(125 * (await fraction(SI_HUMIDITY)) - 6),
  }
}

export const si7021: Chip = {
  ...family,
  name: 'si7021',
  addresses: [0x40],
  measure: withOneByteCommands(23),
}

export const htu21d: Chip = {
  ...family,
  name: 'htu21d',
  aliases: ['sht21'],
  addresses: [0x40],
  measure: withOneByteCommands(85),
}

const AHT_BUSY = 0x80
const AHT_CALIBRATED = 0x08
const AHT_INITIALIZE = [0xbe, 0x08, 0x00]
const AHT_TRIGGER = [0xac, 0x33, 0x00]

export const aht20: Chip = {
  ...family,
  name: 'aht20',
  ranges: { temperature_c: [-40, 85] },
  aliases: ['aht21', 'dht20'],
  addresses: [0x38],
  async measure(link) {
    if (!((await read(link, 1)).readUint8() & AHT_CALIBRATED)) {
      await write(link, AHT_INITIALIZE)
      await pause(link, 10)
    }
    await write(link, AHT_TRIGGER)
    // The status, 20 bits of humidity, 20 of temperature, and the CRC.
    const bytes = await awaitConversion(link, 80, async () => {
      const reply = await read(link, 7)
      return !(reply.readUint8() & AHT_BUSY) && reply
    })
    checkCrc(link, bytes)
    if (!(bytes.readUint8() & AHT_CALIBRATED)) {
      throw new ClawError('protocol', `${theChip(link)} is not calibrated. Cycle its power.`)
    }
    return {
      temperature_c: round((200 * (bytes.readUintBE(3, 3) & 0xfffff)) / 2 ** 20 - 50, 2),
      humidity_percent: toPercent((100 * (bytes.readUintBE(1, 3) >> 4)) / 2 ** 20),
    }
  },
}
