import { batch, computed, type Signal, signal } from '@preact/signals'
import { type BenchState, type Entry, KEPT, NO_STATE, type Point } from '../../src/bench-state.js'
import type { Update } from '../../src/protocol.js'

/** The page's connection to its server. `locked` means that it has no token that works. */
export const connection = signal<'connecting' | 'open' | 'lost' | 'locked'>('connecting')
export const server = signal({ title: '', fleet: false })

/** Each part of the bench's state is a signal, so that a change redraws only what shows it. */
export const bench = Object.fromEntries(
  Object.entries(NO_STATE).map(([key, value]) => [key, signal(value)]),
) as { [Key in keyof BenchState]: Signal<BenchState[Key]> }

/** Oldest first. */
export const activity = signal<Entry[]>([])
/** A list that has grown is a new array, or the plot that shows it would not be redrawn. */
export const points = signal(new Map<string, Point[]>())

/** What the page shows is current. */
export const isLive = computed(
  () => connection.value === 'open' && bench.link.value.state === 'live',
)

export function applyUpdate(update: Update, isFirst: boolean): void {
  batch(() => {
    for (const [key, value] of Object.entries({ ...(isFirst && NO_STATE), ...update.state })) {
      const part: Signal<unknown> = bench[key as keyof BenchState]
      part.value = value
    }
    if (isFirst || update.entries.length > 0) {
      const all = [...(isFirst ? [] : activity.value), ...update.entries]
      const latest = new Map(all.map((entry) => [entry.id, entry]))
      activity.value = [...latest.values()].slice(-KEPT.entries)
    }
    if (!isFirst && Object.keys(update.points).length === 0) return
    const extended = bench.plots.value.map(({ id }) => {
      const list = (!isFirst && points.value.get(id)) || []
      const added = update.points[id]
      return [id, added ? list.concat(added).slice(-KEPT.points) : list] as const
    })
    points.value = new Map(extended)
  })
}
