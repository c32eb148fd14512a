import { type BenchEvent, formatCsvRow } from '@claw/core'
import { type Interlock, KEPT, type Plot, type Source, type Threshold } from './bench-state.js'
import type { Readings } from './readings.js'
import { sourceOf } from './sources.js'
import { type Store, trim, upsert } from './store.js'

type Bounds = { above?: unknown; below?: unknown }

/** One of a watch's calls. `prefix` is in front of the names of its values. */
interface Column {
  tool: string
  prefix: string
  source?: Source
}

const thresholdsOf = (value: string, name: string, bounds: Bounds): Threshold[] =>
  (['above', 'below'] as const)
    .map((side) => ({ value, level: Number(bounds[side] ?? Number.NaN), side }))
    .filter(({ level }) => Number.isFinite(level))
    .map(({ side, ...rest }) => ({ ...rest, label: `${name}: ${side} ${rest.level}` }))

/** Turns the samples of watches and interlocks into plots, and keeps their readings current. */
export class Plots {
  readonly #columns = new Map<string, Column[]>()

  constructor(
    private readonly store: Store,
    private readonly readings: Readings,
  ) {}

  /** Learns what a watch reads from the call that started it. */
  noteWatch({ args, data }: BenchEvent): void {
    const { job: id } = Object(data)
    const { calls, until, every_ms: everyMs } = Object(args)
    if (typeof id !== 'string' || !Array.isArray(calls)) return
    const { devices, interlocks } = this.store.state
    const columns = calls.map(Object).map(({ tool, args: given, name }) => ({
      tool: String(tool),
      prefix: name ? `${name}.` : '',
      source: sourceOf(devices, tool, Object(given)),
    }))
    const guards = columns.flatMap(({ source, prefix }) =>
      interlocks
        .filter((each) => source && this.#sourceOf(each)?.key === source.key)
        .flatMap((each) => thresholdsOf(prefix + each.watches, each.name, each)),
    )
    this.#columns.set(id, columns)
    this.#update(id, {
      everyMs: Number(everyMs) || undefined,
      title: columns.map(({ source, tool }) => source?.title ?? tool).join(', '),
      thresholds: [...guards, ...(until ? thresholdsOf(until.value, 'until', until) : [])],
    })
  }

  noteSample(event: BenchEvent): void {
    const { time } = event
    const plot = String(event.job)
    const error = event.error === undefined ? undefined : String(event.error)
    const sample: Record<string, number> = Object(event.values)
    this.#update(plot, { error })
    this.store.addPoint(plot, [time, sample])
    for (const { source, prefix } of this.#columns.get(plot) ?? []) {
      const own = Object.entries(sample)
        .filter(([name]) => (prefix ? name.startsWith(prefix) : !name.includes('.')))
        .map(([name, value]) => [name.slice(prefix.length), value])
      const failure = own.length === 0 ? error : undefined
      if (source)
        this.readings.note(source, { time, plot, values: Object.fromEntries(own), error: failure })
    }
  }

  noteInterlock(interlock: Interlock, time: number): void {
    const { name, watches, value, state } = interlock
    if (state === 'idle') return
    const id = `interlock-${name}`
    const thresholds = thresholdsOf(watches, name, interlock)
    this.#update(id, { title: name, interlock: name, thresholds })
    this.store.addPoint(id, [time, value === undefined ? {} : { [watches]: value }])
  }

  toCsv(id: string): string {
    const points = this.store.pointsOf(id)
    const names = [...new Set(points.flatMap(([, values]) => Object.keys(values)))]
    const rows = points.map(([time, values]) => [
      new Date(time).toISOString(),
      ...names.map((name) => values[name]),
    ])
    return [['time', ...names], ...rows].map((cells) => `${formatCsvRow(cells)}\n`).join('')
  }

  #sourceOf({ tool, args = {} }: Interlock): Source | undefined {
    return sourceOf(this.store.state.devices, tool, args)
  }

  #update(id: string, changes: Partial<Plot>): void {
    const { plots: before, jobs } = this.store.state
    const isSame = (plot: Plot) => plot.id === id
    const plot = { id, title: id, thresholds: [], ...before.find(isSame), ...changes }
    const inUse = (each: Plot) =>
      each.interlock !== undefined ||
      jobs.some(({ job, state }) => job === each.id && state === 'running')
    const plots = trim(upsert(before, plot, isSame), KEPT.plots, inUse)
    for (const known of this.#columns.keys()) {
      if (!plots.some((each) => each.id === known)) this.#columns.delete(known)
    }
    this.store.set({ plots })
  }
}
