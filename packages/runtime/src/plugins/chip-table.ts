import type { Chip, ChipLink } from '@claw/core'

const namesOf = ({ name, aliases = [] }: Chip) => [name, ...aliases].map((n) => n.toLowerCase())
const sharedName = (a: Chip, b: Chip) => namesOf(a).find((name) => namesOf(b).includes(name))

/** `own`, with what it leaves out taken from the other entries for its part. */
function overlay(own: Chip, bases: Chip[], taken: string[]): Chip {
  const [base] = bases
  if (!base) return own
  const inherited = bases.flatMap(namesOf).filter((name) => !taken.includes(name))
  const merged: Chip = {
    ...base,
    ...(own.measure && { measureWrites: undefined, ranges: undefined }),
    ...own,
    aliases: [...(own.aliases ?? []), ...inherited],
    addresses: own.addresses ?? [...new Set(bases.flatMap(({ addresses = [] }) => addresses))],
    measure: own.measure?.bind(own) ?? base.measure,
  }
  if (own.identify) return { ...merged, identify: own.identify.bind(own) }
  if (!bases.every(({ identify }) => identify)) return { ...merged, identify: undefined }
  const identify = async (link: ChipLink) => {
    for (const each of bases) {
      const evidence = await each.identify?.(link)
      if (evidence) return evidence
    }
  }
  // A driver that checks no ID may have been written for a part with another one.
  return { ...merged, identify, ...(own.measure && { isClone: own.isClone ?? (async () => true) }) }
}

/** The parts that the plugins know. Several plugins' entries for one part become one. */
export class ChipTable {
  #all: Chip[] = []
  #byName = new Map<string, Chip>()
  /** claw's own, which give way to any other plugin's. */
  readonly #standard: Chip[] = []
  readonly #added: Chip[] = []

  get all(): readonly Chip[] {
    return this.#all
  }

  /** Every name and alias, in lower case. */
  get names(): string[] {
    return [...this.#byName.keys()]
  }

  find(name: string): Chip | undefined {
    return this.#byName.get(name.toLowerCase())
  }

  /** A name that is taken. One plugin may still bring the driver for a part that another knows of. */
  clash(chips: readonly Chip[]): string | undefined {
    const rivals = (chip: Chip) => this.#added.filter(({ measure }) => !measure === !chip.measure)
    return chips.flatMap((chip) =>
      rivals(chip).flatMap((other) => sharedName(chip, other) ?? []),
    )[0]
  }

  add(chips: readonly Chip[], isStandard: boolean): void {
    if (chips.length === 0) return
    const list = isStandard ? this.#standard : this.#added
    list.push(...chips)
    this.#all = this.#merge()
    // Drivers come last, to win a name that a part on another bus has too.
    const ranked = [
      ...this.#all.filter(({ measure }) => !measure),
      ...this.#all.filter(({ measure }) => measure),
    ]
    this.#byName = new Map(ranked.flatMap((chip) => namesOf(chip).map((name) => [name, chip])))
  }

  /** A merged entry keeps the place of the one below it, since ID checks run in this order. */
  #merge(): Chip[] {
    const taken = this.#added.flatMap(namesOf)
    const known = this.#added.filter(({ measure }) => !measure)
    const drivers = this.#added.filter(({ measure }) => measure)
    let all = [...this.#standard]
    for (const own of [...known, ...drivers]) {
      const isBase = (other: Chip) => other.bus === own.bus && sharedName(own, other)
      const bases = all.filter(isBase)
      const merged = overlay(own, bases, taken)
      all = [...new Set([...all.map((chip) => (bases.includes(chip) ? merged : chip)), merged])]
    }
    return all
  }
}
