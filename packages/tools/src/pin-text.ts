import type { Level, ResolvedPin } from '@claw/core'

export const levelName = (level: Level) => (level ? 'high' : 'low')

/** `Pin D7 (pump)` */
export const pinTitle = ({ name, label }: ResolvedPin) => `Pin ${name}${label ? ` (${label})` : ''}`

/** `low`, or `low (on)` where the two senses differ. */
export const levelText = ({ activeLow }: ResolvedPin, level: Level) =>
  levelName(level) + (activeLow ? ` (${level ? 'off' : 'on'})` : '')

export const rounded = (value: number) => Number(value.toPrecision(5))
