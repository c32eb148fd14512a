import { ClawError } from '@claw/core'
import type { Rating } from './models.js'

/** One output, with the limits that the config sets. They apply to both polarities. */
export interface Channel {
  readonly channel: number
  readonly name?: string
  /** Known once the model is. */
  readonly rating?: Rating
  readonly maxVolts?: number
  readonly maxAmps?: number
  readonly maxOnMs?: number
}

/** A supply's entry in `Peripheral.capabilities`. */
export interface SupplyLimits {
  /** Absent until the supply has answered, if the config does not name it. */
  readonly model?: string
  /** Without a `model`, only those that the config names. */
  readonly channels: readonly Channel[]
  /** This process ends after its call, so it could not turn an output off later. */
  readonly oneShot?: boolean
}

export const CHANNEL_NUMBER = /^(?:ch)? ?(\d+)$/i

export const titleOf = ({ channel, name }: Channel): string =>
  name ? `${name} (channel ${channel})` : `channel ${channel}`

/** The number that a name stands for: "dut", "2" or "CH2". */
export function numberOf({ channels }: SupplyLimits, given: string): number | undefined {
  const text = given.trim().toLowerCase()
  const digits = CHANNEL_NUMBER.exec(text)?.[1]
  if (digits) return Number(digits)
  return channels.find(({ name }) => name?.toLowerCase() === text)?.channel
}

/** The channel of that name or number. With none, the only one, or the only one that has a name. */
export function findChannel(limits: SupplyLimits, given?: string | number): Channel {
  const { model, channels } = limits
  const choices = channels.length > 0 ? channels.map(titleOf).join(', ') : 'a number from 1'
  if (given === undefined) {
    const named = channels.filter(({ name }) => name)
    const [only = { channel: 1 }, ...others] = named.length > 0 ? named : channels
    if (others.length === 0) return only
    throw new ClawError('invalid_argument', `it has several channels. Give channel: ${choices}.`)
  }
  const number = numberOf(limits, String(given))
  const found = channels.find(({ channel }) => channel === number)
  if (found) return found
  if (number && !model) return { channel: number }
  const text = JSON.stringify(String(given).slice(0, 64))
  throw new ClawError('invalid_argument', `it has no channel ${text}. Use ${choices}.`)
}

export interface Levels {
  volts?: number
  amps?: number
}

/** Throws unless the levels are within the model's range and the config's limits. */
export function checkLevels(channel: Channel, { volts, amps }: Levels): void {
  const { rating, maxVolts, maxAmps } = channel
  const levels = [
    { value: volts, unit: 'V', end: rating?.volts, limit: maxVolts, key: 'max_volts' },
    { value: amps, unit: 'A', end: rating?.amps, limit: maxAmps, key: 'max_amps' },
  ]
  for (const { value, unit, end, limit, key } of levels) {
    if (value === undefined) continue
    if (!Number.isFinite(value))
      throw new ClawError('invalid_argument', `${value} is not a number of ${unit}.`)
    if (limit !== undefined && Math.abs(value) > limit) {
      throw new ClawError(
        'denied',
        `${value} ${unit} is over the limit of ${titleOf(channel)}: the config has ${key} = ${limit}.`,
      )
    }
    if (end !== undefined && (value < Math.min(0, end) || value > Math.max(0, end))) {
      throw new ClawError(
        'invalid_argument',
        `${value} ${unit} is outside the range of ${titleOf(channel)}, which is 0 to ${end} ${unit}.`,
      )
    }
  }
}
