import { existsSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { arg, ClawError, type Found } from '@claw/core'
import { chardevChip, chardevChips } from './chardev.js'
import type { Chip } from './chip.js'
import { HEADER_LABELS } from './pins.js'
import { sysfsChips } from './sysfs.js'

export interface Settings {
  /** A path or a label. By default, the chip of a Raspberry Pi's header. */
  chip?: string
  /** Sysfs's folder, to use in place of the character device. */
  base_path?: string
}

export const settings = arg.object({
  chip: arg
    .string()
    .map((text) => text.trim().replace(/^(?:gpiochip)?(\d+)$/i, '/dev/gpiochip$1'))
    .optional(),
  base_path: arg.string().optional(),
})

/** The same settings, with `base_path` made absolute from the config's folder. */
export const anchorPath = (
  given: Settings,
  { configFolder = '' }: { configFolder?: string } = {},
): Settings =>
  given.base_path ? { ...given, base_path: resolve(configFolder, given.base_path) } : given

/** Chip numbers and sysfs bases change between kernels, so the header's chip goes by its label. */
export function pickChip(chips: Chip[], { chip, base_path }: Settings): Chip {
  const wanted = chip === undefined ? HEADER_LABELS : [chip]
  const matches = chips.filter(({ path, label }) => wanted.includes(label) || path === chip)
  // A sysfs with one chip leaves no doubt which numbers the config means.
  const isSole = base_path !== undefined && chip === undefined && chips.length === 1
  const [match, another] = isSole ? chips : matches
  if (match && !another) return match

  const what = chip === undefined ? 'Raspberry Pi header' : `GPIO chip "${chip}"`
  const known = chips.map(({ path, label }) => `chip = "${path}" (${label})`).join(', ')
  throw new ClawError(
    'no_device',
    `this machine has ${another ? 'more than one' : 'no'} ${what}. ` +
      (known ? `Give a rpi-gpio device in the config one of: ${known}.` : 'It has no GPIO chip.'),
  )
}

export function findChip({ chip, base_path }: Settings): Chip {
  const path = chip?.startsWith('/') && existsSync(chip) ? realpathSync(chip) : undefined
  const real = { chip: path ?? chip, base_path }
  if (base_path !== undefined) return pickChip(sysfsChips(base_path), real)
  // Straight to a named chip, since this user may not be allowed to ask the others.
  if (path?.startsWith('/dev/gpiochip')) return chardevChip(path)
  return pickChip(chardevChips(), real)
}

/** Other chips run a machine's own parts, so they become devices only if the config names them. */
export function discoverHeader(): Found<Settings> {
  const { path, label } = findChip({})
  return { id: label, aliases: [path, basename(path), label], settings: {} }
}
