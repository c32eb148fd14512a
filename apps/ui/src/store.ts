import { isDeepStrictEqual } from 'node:util'
import { type BenchState, type Entry, KEPT, NO_STATE, type Point } from './bench-state.js'
import type { Update } from './protocol.js'

type Revised<T> = { revision: number; item: T }

/**
 * A bench's state and recent history. Each change has a revision, so a tab needs only a number to
 * catch up, and a slow one costs no memory.
 */
export class Store {
  readonly state: BenchState = { ...NO_STATE }
  #revision = 0
  readonly #changed = new Map<keyof BenchState, number>()
  readonly #entries = new Map<string, Revised<Entry>>()
  readonly #points = new Map<string, Revised<Point>[]>()
  readonly #listeners = new Set<() => void>()

  get revision(): number {
    return this.#revision
  }

  get entries(): Entry[] {
    return [...this.#entries.values()].map(({ item }) => item)
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener)
    signal.addEventListener('abort', () => this.#listeners.delete(listener))
  }

  set(changes: Partial<BenchState>): void {
    const keys = (Object.keys(changes) as (keyof BenchState)[]).filter(
      (key) => !isDeepStrictEqual(changes[key], this.state[key]),
    )
    if (keys.length === 0) return
    Object.assign(this.state, changes)
    for (const key of keys) this.#changed.set(key, this.#revision + 1)
    for (const id of changes.plots ? this.#points.keys() : []) {
      if (!this.state.plots.some((plot) => plot.id === id)) this.#points.delete(id)
    }
    this.#advance()
  }

  /** Replaces the entry with the same id, if there is one. */
  addEntry(entry: Entry): void {
    this.#entries.set(entry.id, { revision: this.#revision + 1, item: entry })
    if (this.#entries.size > KEPT.entries) {
      const [oldest = ''] = this.#entries.keys()
      this.#entries.delete(oldest)
    }
    this.#advance()
  }

  /** Ignores a point that is not new, since events are read again after a lost connection. */
  addPoint(plot: string, point: Point): void {
    const points = this.#points.get(plot) ?? []
    if (point[0] <= (points.at(-1)?.item[0] ?? 0)) return
    if (points.push({ revision: this.#revision + 1, item: point }) > KEPT.points) points.shift()
    this.#points.set(plot, points)
    this.#advance()
  }

  pointsOf(plot: string, after = 0): Point[] {
    const points = this.#points.get(plot) ?? []
    const first = points.findLastIndex(({ revision }) => revision <= after) + 1
    return points.slice(first).map(({ item }) => item)
  }

  since(after: number): Update {
    const keys = [...this.#changed].filter(([, revision]) => revision > after)
    const points = [...this.#points.keys()].map((id) => [id, this.pointsOf(id, after)] as const)
    return {
      state: Object.fromEntries(keys.map(([key]) => [key, this.state[key]])),
      entries: [...this.#entries.values()].flatMap(({ revision, item }) =>
        revision > after ? [item] : [],
      ),
      points: Object.fromEntries(points.filter(([, added]) => added.length > 0)),
    }
  }

  #advance(): void {
    this.#revision++
    for (const listener of this.#listeners) listener()
  }
}

/** The list with `item` in place of the one that `isSame` finds, or else at its end. */
export const upsert = <T>(list: readonly T[], item: T, isSame: (each: T) => boolean): T[] =>
  list.some(isSame) ? list.map((each) => (isSame(each) ? item : each)) : [...list, item]

/** Drops the oldest items past `max`, except those that are still in use. */
export function trim<T>(list: T[], max: number, inUse: (item: T) => boolean = () => false): T[] {
  let excess = list.length - max
  return list.filter((item) => inUse(item) || excess-- <= 0)
}
