import { ClawError, nearest } from '@claw/core'
import { limitsOf } from '../plugins/capability-table.js'
import type { PluginLoader } from '../plugins/plugin-loader.js'
import type { Device } from './device.js'
import type { DeviceRegistry } from './device-registry.js'

export const HOW_TO_START = 'Run claw init to write a config, or try --sim.'

export interface Wanted {
  /** Completes "No device can ...". */
  purpose: string
  fits(device: Device): boolean
  /** The capabilities that would do. A device that has them only as `secondary` gives way. */
  needs?: readonly string[]
  /** A name or an alias. */
  name?: string
  /** The call's pin. A name from the config tells which device is meant. */
  pin?: unknown
}

const names = (devices: Device[]) => devices.map(({ name }) => name).join(', ')

/** Finds the one device that a call means, or says why there is none. */
export class DeviceChoice {
  constructor(
    private readonly devices: DeviceRegistry,
    private readonly plugins: PluginLoader,
  ) {}

  /** The device of that name or alias, or else the only one. */
  named(name?: string): Device {
    if (this.devices.all.length === 0)
      throw new ClawError('no_device', `There are no devices. ${this.#fix()}`)
    return this.pick({ purpose: 'be used', fits: () => true, name })
  }

  pick(wanted: Wanted): Device {
    const name = wanted.name?.trim()
    const exact = name ? this.devices.named(name) : undefined
    if (exact && wanted.fits(exact)) return exact
    const fitting = this.devices.all.filter(wanted.fits)
    const candidates = name ? this.#byAlias(name, fitting, wanted) : this.#unnamed(fitting, wanted)
    const [first] = candidates
    if (!first) throw new ClawError('no_device', `No device can ${wanted.purpose}. ${this.#fix()}`)
    if (candidates.length === 1) return first
    const message = `Several devices can ${wanted.purpose}: ${names(candidates)}. Name one with "device".`
    throw new ClawError('ambiguous_device', message, {
      candidates: candidates.map((device) => device.name),
    })
  }

  #byAlias(name: string, fitting: Device[], { purpose }: Wanted): Device[] {
    const answers = (device: Device) => device.answersTo(name)
    const matches = fitting.filter(answers)
    const present = matches.filter(({ unplugged }) => !unplugged)
    if (matches.length > 0) return present.length > 0 ? present : matches
    const others = fitting.length > 0 ? `These can: ${names(fitting)}.` : 'No other device can.'
    const unfit = this.devices.all.find(answers)
    if (unfit?.trouble && !unfit.peripheral) return [unfit]
    if (unfit) throw new ClawError('unsupported', `${unfit.name} cannot ${purpose}. ${others}`)
    const guess = nearest(
      name,
      fitting.map((device) => device.name),
      2,
    )
    const known = guess ? `Did you mean ${guess}?` : `These can ${purpose}: ${names(fitting)}.`
    throw new ClawError(
      'no_device',
      `There is no device ${JSON.stringify(name.slice(0, 200))}: only what is discovered or in the ` +
        `config can be used. ${fitting.length > 0 ? known : this.#fix()}`,
    )
  }

  #unnamed(all: Device[], { pin, needs = [] }: Wanted): Device[] {
    const isPrimary = ({ capabilities }: Device) =>
      !needs.some((need) => Object(limitsOf(capabilities, need)).secondary)
    const fitting = all.some(isPrimary) ? all.filter(isPrimary) : all
    if (fitting.length < 2) return fitting
    // One that has been used still counts, or its calls would move to another when it is unplugged.
    const counted = fitting.filter(({ unplugged, used }) => used || !unplugged)
    const candidates = counted.length > 0 ? counted : fitting
    const labelled =
      typeof pin === 'string' ? candidates.filter(({ pins }) => pins.isLabel(pin)) : []
    if (labelled.length > 0) return labelled
    const board = candidates[0]?.origin.board
    if (!board?.defaultsToFirst || candidates.some(({ origin }) => origin.board !== board))
      return candidates
    const first = candidates.find(({ name }) => name === `${board.alias ?? board.type}0`)
    return first ? [first] : candidates
  }

  #fix(): string {
    const { entries, notes } = this.plugins
    if (entries.length === 0) return `No board is set up. ${HOW_TO_START}`
    return notes.join(' ') || 'Plug one in, or add its board to the config. claw doctor can help.'
  }
}
