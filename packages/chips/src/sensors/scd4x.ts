// Commands and times are as in Sensirion's embedded-i2c-scd4x.
import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { withUndo } from '@claw/tools'
import { ignoreNack, read, write } from '../i2c.js'
import { poll } from '../poll.js'
import { pause, round, theChip, toPercent } from './conversion.js'
import { checkedWord } from './crc.js'

const START_PERIODIC = [0x21, 0xb1]
const STOP_PERIODIC = [0x3f, 0x86]
const GET_SERIAL_NUMBER = [0x36, 0x82]
const GET_DATA_READY = [0xe4, 0xb8]
const READ_MEASUREMENT = [0xec, 0x05]

const DATA_READY = 0x7ff
const STOP_MS = 500
const POLL_MS = 100
/** It has a result every 5 s, or every 30 s in its low-power mode. */
const WAIT_MS = { normal: 6000, lowPower: 33_000 }

async function ask(link: ChipLink, command: number[], words: number): Promise<Buffer> {
  await write(link, command)
  await pause(link, 1)
  return read(link, 3 * words)
}

const isReady = async (link: ChipLink) =>
  Boolean(checkedWord(link, await ask(link, GET_DATA_READY, 1), 0) & DATA_READY)

async function nextResult(link: ChipLink, waitMs: number) {
  if (
    !(await poll(
      () => isReady(link),
      waitMs,
      link.signal,
      () => POLL_MS,
    ))
  ) {
    throw new ClawError(
      'timeout',
      `${theChip(link)} had no result in ${waitMs / 1000} s. Check that its supply can give 200 mA.`,
    )
  }
  const reply = await ask(link, READ_MEASUREMENT, 3)
  return {
    co2_ppm: checkedWord(link, reply, 0),
    temperature_c: round((175 * checkedWord(link, reply, 1)) / 0xffff - 45, 2),
    humidity_percent: toPercent((100 * checkedWord(link, reply, 2)) / 0xffff),
  }
}

export const scd4x: Chip = {
  name: 'scd4x',
  aliases: ['scd40', 'scd41'],
  bus: 'i2c',
  addresses: [0x62],
  registerBytes: 0,
  measureWrites: true,
  ranges: { co2_ppm: [1, 40_000], temperature_c: [-10, 60] },
  async measure(link) {
    // It gives its serial number only while it is idle.
    const isIdle = await ask(link, GET_SERIAL_NUMBER, 3).catch(ignoreNack)
    if (!isIdle) return nextResult(link, WAIT_MS.lowPower)
    // The SCD40 has no single shot.
    const run = async () => {
      await write(link, START_PERIODIC)
      return nextResult(link, WAIT_MS.normal)
    }
    const stop = async (signal: AbortSignal) => {
      await write(link, STOP_PERIODIC, signal)
      if (!link.signal.aborted) await pause({ ...link, signal }, STOP_MS)
    }
    return withUndo(run, stop, 'It may be left measuring.')
  },
}
