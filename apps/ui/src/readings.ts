import { type BenchEvent, valuesOf } from '@claw/core'
import { KEPT, type Reading, type Source } from './bench-state.js'
import { sourceOf } from './sources.js'
import { type Store, trim, upsert } from './store.js'

/** Tools whose result is also that of a read. */
const ALSO_READS = new Map([
  ['gpio_wait', 'gpio_read'],
  ['supply_set', 'supply_read'],
  ['debug_run', 'debug_status'],
  ['debug_flash', 'debug_status'],
])

/** The latest value of everything that any client has read, so that the page need not poll. */
export class Readings {
  constructor(private readonly store: Store) {}

  /** Takes a value from a call that has ended, if the call read one. */
  noteCall({ tool, args, device, outcome, error, data, time }: BenchEvent): void {
    const read = ALSO_READS.get(String(tool)) ?? String(tool)
    const result: Record<string, unknown> = Object(data)
    // A result has the board's own name for what the arguments may call by an alias.
    const { pin, chip, channel } = { ...Object(args), ...result }
    const named = { ...Object(args), device, pin, chip, channel }
    const source = sourceOf(this.store.state.devices, read, named)
    if (!source) return
    if (outcome !== 'ok') {
      const known = this.#find(source)
      if (known && read === tool && outcome !== 'cancelled') {
        this.note(source, { time, values: {}, data: {}, error: String(error ?? outcome) })
      }
    } else if (data === undefined || 'job' in result) this.forget(({ key }) => key === source.key)
    else this.noteResult(source, result, time)
  }

  noteResult(source: Source, data: Record<string, unknown>, time: number): void {
    this.note(source, { time, data, values: valuesOf({ success: true, output: '', data }) })
  }

  note(source: Source, news: Pick<Reading, 'time' | 'values'> & Partial<Reading>): void {
    const { data = {}, plot, time = 0 } = this.#find(source) ?? {}
    if (news.time < time) return
    const reading = { ...source, data, plot, ...news }
    const readings = upsert(this.store.state.readings, reading, ({ key }) => key === source.key)
    this.store.set({ readings: trim(readings, KEPT.readings) })
  }

  forget(isOutdated: (reading: Reading) => boolean): void {
    this.store.set({ readings: this.store.state.readings.filter((each) => !isOutdated(each)) })
  }

  #find({ key }: Source): Reading | undefined {
    return this.store.state.readings.find((each) => each.key === key)
  }
}
