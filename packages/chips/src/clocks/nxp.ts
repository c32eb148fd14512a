// Registers and flags are as in Linux's rtc-pcf8523.c and rtc-pcf8563.c.
import type { Chip, ChipLink } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { formatCalendar, toCalendar } from './calendar.js'

const CONTROL_1 = 0x00
const STOP = 0x20
/** In the seconds: OS on the PCF8523, and VL on the PCF8563. */
const UNRELIABLE = 0x80

const PCF8563_SECONDS = 0x02
const PCF8523_SECONDS = 0x03
const PCF8523_TWELVE_HOUR = 0x08
const PCF8523_CONTROL_3 = 0x02
const PCF8523_PM = 0xe0
const PCF8523_BLF = 0x04

/** One burst from the first control register, which the chip latches. */
async function readClock(link: ChipLink, first: number, twelveHourBit: number) {
  const registers = await readRegisters(link, CONTROL_1, first + 7)
  const control = registers.readUint8(CONTROL_1)
  const time = registers.subarray(first)
  const [seconds = 0, minutes = 0, hours = 0, day = 0, , month = 0, year = 0] = time
  const calendar = { seconds, minutes, hours, day, month, year }
  return {
    datetime: formatCalendar(link, calendar, Boolean(control & twelveHourBit)),
    oscillator_stopped: Boolean(seconds & UNRELIABLE || control & STOP),
  }
}

/** STOP resets the divider, so that the first second is whole. Sunday is day 0. */
async function writeClock(link: ChipLink, time: Date, first: number, twelveHourBit: number) {
  const control = (await readByte(link, CONTROL_1)) & ~(STOP | twelveHourBit)
  const { seconds, minutes, hours, day, month, year } = toCalendar(time)
  const set = async () => {
    await write(link, [CONTROL_1, control | STOP])
    await write(link, [first, seconds, minutes, hours, day, time.getUTCDay(), month, year])
  }
  const start = (signal: AbortSignal) => write(link, [CONTROL_1, control], signal)
  await withUndo(set, start, 'It may be left stopped.')
}

export const pcf8563: Chip = {
  name: 'pcf8563',
  bus: 'i2c',
  addresses: [0x51],
  registerBytes: 1,
  measure: (link) => readClock(link, PCF8563_SECONDS, 0),
  setTime: (link, time) => writeClock(link, time, PCF8563_SECONDS, 0),
}

export const pcf8523: Chip = {
  name: 'pcf8523',
  bus: 'i2c',
  addresses: [0x68],
  registerBytes: 1,
  measure: async (link) => ({
    ...(await readClock(link, PCF8523_SECONDS, PCF8523_TWELVE_HOUR)),
    battery_low: Boolean((await readByte(link, PCF8523_CONTROL_3)) & PCF8523_BLF),
  }),
  async setTime(link, time) {
    await writeClock(link, time, PCF8523_SECONDS, PCF8523_TWELVE_HOUR)
    // It powers up with its battery switched off, and would lose the time with its supply.
    const power = await readByte(link, PCF8523_CONTROL_3)
    if ((power & PCF8523_PM) === PCF8523_PM) {
      await write(link, [PCF8523_CONTROL_3, power & ~PCF8523_PM])
    }
  },
}
