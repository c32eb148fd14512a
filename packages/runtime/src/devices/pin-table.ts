import {
  type Capabilities,
  type CapabilityDefinition,
  ClawError,
  nearest,
  type Pin,
  type PinState,
  type ResolvedPin,
} from '@claw/core'
import type { PinSettings } from '../config/schema.js'
import { nameKey } from '../name-key.js'
import { limitsOf } from '../plugins/capability-table.js'
import { checkPins } from '../plugins/manifest.js'

const keyOf = (name: string) => nameKey(name).replace(/^0+(?=\d+$)/, '')

const NO_PINS: readonly Pin[] = []
const indexes = new WeakMap<readonly Pin[], Map<string, string>>()

/** The canonical name for each of the board's names. */
function indexOf(pins: readonly Pin[]): Map<string, string> {
  const index =
    indexes.get(pins) ??
    new Map([
      ...checkPins(pins).flatMap(({ name, aliases = [] }) =>
        aliases.map((alias) => [keyOf(String(alias)), name] as const),
      ),
      ...pins.map(({ name }) => [keyOf(name), name] as const),
    ])
  indexes.set(pins, index)
  return index
}

const isGuarded = ({ activeLow, safe, maxOnMs }: PinSettings) =>
  activeLow || safe !== undefined || maxOnMs !== undefined

/** A device's pins under the board's names and the config's. A handshake may change the board's. */
export class PinTable {
  readonly #configured: (PinSettings & { label: string })[]

  constructor(
    private readonly capabilities: () => Capabilities,
    private readonly definitions: readonly CapabilityDefinition[],
    config: Record<string, PinSettings>,
  ) {
    // Where two names share a pin, the one with settings speaks for it.
    this.#configured = Object.entries(config)
      .map(([label, settings]) => ({ ...settings, label }))
      .sort((a, b) => Number(isGuarded(b)) - Number(isGuarded(a)))
  }

  /** The canonical name, under whichever capability has the pin. */
  canonical(name: string): string | undefined {
    return this.#onBoard(this.#labelled(name)?.pin ?? name)
  }

  isLabel(name: string): boolean {
    return this.#labelled(name) !== undefined
  }

  resolve(name: string, capability: string): ResolvedPin {
    const pins = this.#pinsOf(capability)
    const index = indexOf(pins)
    const direct = this.isLabel(name) ? undefined : index.get(keyOf(name))
    const known = direct ?? this.canonical(name)
    if (known !== undefined && index.get(keyOf(known)) === known) return this.settingsOf(known)
    const names = pins.map((pin) => pin.name)
    const choices = names.length > 24 ? `${names[0]} to ${names.at(-1)}` : names.join(', ')
    const label = nearest(
      name,
      this.#configured.map((pin) => pin.label),
      2,
    )
    const cause =
      known === undefined
        ? `there is no pin ${JSON.stringify(name.slice(0, 64))}`
        : `pin ${known} cannot do ${capability}`
    const hint = label && known === undefined ? ` Did you mean "${label}"?` : ''
    throw new ClawError('invalid_argument', `${cause}.${hint} Its ${capability} pins: ${choices}.`)
  }

  settingsOf(name: string): ResolvedPin {
    const entry = this.#configured.find(({ pin }) => this.#onBoard(pin) === name)
    if (!entry) return { name, activeLow: false }
    const { pin: _, ...settings } = entry
    return { ...settings, name }
  }

  /** The pins that the config names. */
  labelled(): ResolvedPin[] {
    return this.#configured.map(({ pin, ...rest }) => ({
      ...rest,
      name: this.#onBoard(pin) ?? pin,
    }))
  }

  safeLevels(): PinState[] {
    return this.labelled().flatMap(({ name, safe }) =>
      safe === undefined ? [] : { pin: name, state: safe ? 'high' : 'low' },
    )
  }

  /** What is wrong with the config's pins, given the board's as they are now. */
  mistake(): string | undefined {
    for (const entry of this.#configured) {
      const { label, pin, safe, maxOnMs } = entry
      const name = this.#onBoard(pin)
      if (name === undefined) {
        const all = this.definitions.flatMap(({ name, pins }) => (pins ? this.#pinsOf(name) : []))
        const guess = nearest(
          pin,
          all.flatMap(({ name, aliases = [] }) => [name, ...aliases]),
        )
        return `pins.${label}: the board has no pin "${pin}".${guess ? ` Did you mean "${guess}"?` : ''}`
      }
      // A name may take over a nickname such as LED, but not another pin's own name or number.
      const other = this.#onBoard(label) ?? name
      const hides = other !== name && (/\d/.test(label) || keyOf(other) === keyOf(label))
      if (hides || this.#labelled(label) !== entry) {
        return `pins.${label}: that name already means another pin. Choose another.`
      }
      const first = this.settingsOf(name).label
      if (first !== label && isGuarded(entry)) {
        return `pins.${label}: pins.${first} has settings for ${name} too. Keep one of them.`
      }
      const drivable = this.definitions.some(
        (definition) =>
          definition.pins?.drives &&
          this.#pinsOf(definition.name).some((each) => each.name === name),
      )
      if (!drivable && (safe ?? maxOnMs) !== undefined) {
        return `pins.${label}: ${name} cannot be driven, so it has no safe level or time limit.`
      }
    }
    return undefined
  }

  #labelled(name: string) {
    return this.#configured.find(({ label }) => keyOf(label) === keyOf(name))
  }

  #pinsOf(capability: string): readonly Pin[] {
    const entry: { pins?: readonly Pin[] } | undefined = limitsOf(this.capabilities(), capability)
    return entry?.pins ?? NO_PINS
  }

  /** Where two capabilities give one name to different pins, the earlier one's is meant. */
  #onBoard(name: string): string | undefined {
    for (const definition of this.definitions) {
      const found = definition.pins && indexOf(this.#pinsOf(definition.name)).get(keyOf(name))
      if (found !== undefined) return found
    }
    return undefined
  }
}
