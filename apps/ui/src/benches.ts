import type { Claw } from '@claw/core'
import { BenchLink } from './bench-link.js'
import { Mirror } from './mirror.js'

/** The benches behind one page: a single one, or those of a fleet. */
export class Benches {
  readonly isFleet: boolean
  readonly #mirrors = new Map<string | undefined, Mirror>()
  readonly #closing = new AbortController()
  /** It takes the place of the first Claw, which belongs to the caller and stays open. */
  #rejoined?: Claw

  constructor(
    private readonly first: Claw,
    private readonly rejoin?: () => Promise<Claw | undefined>,
  ) {
    this.isFleet = first.tools().some(({ name }) => name === 'bench_list')
    // Starting now gives plots their history before any tab is open.
    this.open()
  }

  /** A fleet has no mirror until a bench is chosen. */
  open(chosen?: string): { link: BenchLink; mirror?: Mirror } {
    const bench = this.isFleet ? chosen : undefined
    const link = new BenchLink(() => this.#rejoined ?? this.first, bench)
    if (this.isFleet && bench === undefined) return { link }
    let mirror = this.#mirrors.get(bench)
    if (!mirror) {
      mirror = new Mirror(link)
      this.#mirrors.set(bench, mirror)
      void mirror.run(this.#closing.signal, () => this.#joinAgain())
    }
    return { link, mirror }
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#rejoined?.close()
  }

  async #joinAgain(): Promise<void> {
    // In a fleet, one bench's absence is no reason to leave the others.
    const claw = this.isFleet ? undefined : await this.rejoin?.().catch(() => undefined)
    if (!claw) return
    const outdated = this.#closing.signal.aborted ? claw : this.#rejoined
    this.#rejoined = claw
    await outdated?.close()
  }
}
