import type { Chip, ChipLink } from '@claw/core'
import { readByte, readRegisters, write } from '../i2c.js'
import { ds3231Registers } from '../sensors/register-maps.js'
import { formatCalendar, toCalendar } from './calendar.js'

const SECONDS = 0x00
const CH = 0x80
const TWELVE_HOUR = 0x40

const DS1338_CONTROL = 0x07
const DS1338_OSF = 0x20
const DS3231_CONTROL = 0x0e
const DS3231_EOSC = 0x80
const DS3231_STATUS = 0x0f
const DS3231_OSF = 0x80
/** Writing 1 leaves them as they are. */
const DS3231_ALARM_FLAGS = 0x03
const DS3231_TEMPERATURE = 0x11

function decode(link: ChipLink, registers: Buffer): string {
  const [seconds = 0, minutes = 0, hours = 0, , day = 0, month = 0, year = 0] = registers
  const calendar = { seconds, minutes, hours, day, month, year }
  return formatCalendar(link, calendar, Boolean(hours & TWELVE_HOUR))
}

/** It also clears CH. Sunday is day 1, as in Linux. */
async function writeTime(link: ChipLink, time: Date): Promise<void> {
  const { seconds, minutes, hours, day, month, year } = toCalendar(time)
  await write(link, [SECONDS, seconds, minutes, hours, time.getUTCDay() + 1, day, month, year])
}

async function clearFlag(link: ChipLink, register: number, flag: number, ones = 0) {
  const found = await readByte(link, register)
  if (found & flag) await write(link, [register, (found | ones) & ~flag])
}

/** Each reads in one burst, which the chip latches, so that a rollover cannot tear the time. */
const family = { bus: 'i2c', addresses: [0x68], registerBytes: 1 } as const

/** CH halts the oscillator. OSF, where there is one, remembers that it has ever stopped. */
const withClockHalt = (osf: number) => async (link: ChipLink) => {
  const registers = await readRegisters(link, SECONDS, DS1338_CONTROL + 1)
  const stopped = registers.readUint8(SECONDS) & CH || registers.readUint8(DS1338_CONTROL) & osf
  return { datetime: decode(link, registers), oscillator_stopped: Boolean(stopped) }
}

export const ds1307: Chip = {
  ...family,
  name: 'ds1307',
  measure: withClockHalt(0),
  setTime: writeTime,
}

export const ds1338: Chip = {
  ...family,
  name: 'ds1338',
  measure: withClockHalt(DS1338_OSF),
  async setTime(link, time) {
    await writeTime(link, time)
    await clearFlag(link, DS1338_CONTROL, DS1338_OSF)
  },
}

export const ds3231: Chip = {
  ...family,
  name: 'ds3231',
  ranges: { temperature_c: [-40, 85] },
  registers: ds3231Registers,
  async measure(link) {
    const registers = await readRegisters(link, SECONDS, DS3231_TEMPERATURE + 2)
    return {
      datetime: decode(link, registers),
      oscillator_stopped: Boolean(registers.readUint8(DS3231_STATUS) & DS3231_OSF),
      temperature_c: (registers.readInt16BE(DS3231_TEMPERATURE) >> 6) / 4,
    }
  },
  async setTime(link, time) {
    await writeTime(link, time)
    // With EOSC set, it would stop on its battery.
    await clearFlag(link, DS3231_CONTROL, DS3231_EOSC)
    await clearFlag(link, DS3231_STATUS, DS3231_OSF, DS3231_ALARM_FLAGS)
  },
}
