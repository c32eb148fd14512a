// After a driver has run: can its values be believed?
import { type Chip, type ChipLink, ClawError, limits } from '@claw/core'
import { probe } from '../link.js'
import { theChip, type Values } from './conversion.js'

export function checkRanges({ name, ranges = {} }: Chip, values: Values, link: ChipLink): void {
  for (const [key, value] of Object.entries(values)) {
    if (typeof value !== 'number') continue
    if (!Number.isFinite(value)) {
      throw new ClawError(
        'protocol',
        `${theChip(link)} gave no number for ${key}. Cycle its power, or check the ${name} driver.`,
      )
    }
    const [min, max] = ranges[key] ?? [value, value]
    if (value >= min && value <= max) continue
    link.warn?.(`${key} is outside the ${name}'s range of ${min} to ${max}. Do not trust it.`)
  }
}

/** Zeros can be a true reading. They are not if a reserved address, which no chip has, answers. */
export async function checkZeros(link: ChipLink): Promise<void> {
  const state = await probe(link.send, limits.firstAddress).catch((error) => {
    if (!['denied', 'unsupported'].includes(ClawError.from(error).code)) throw error
  })
  if (state === 'ack') {
    throw new ClawError(
      'bus_fault',
      'every address answers with zeros, so SDA is stuck low. Check the pull-ups, and power-cycle the bus.',
    )
  }
  if (state !== 'nack') link.warn?.('Every byte was zero, as it would be with SDA stuck low.')
}
