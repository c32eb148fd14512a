import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { type BenchEvent, type CallOptions, ClawError, printable } from '@claw/core'
import { toEntry } from './activity.js'
import type { BenchLink } from './bench-link.js'
import { type BenchState, type Interlock, type Job, KEPT } from './bench-state.js'
import { Plots } from './plots.js'
import { Readings } from './readings.js'
import { Store, trim, upsert } from './store.js'

const RETRY_MS = 500
/** Events can come faster than they are taken, and the bench's timers share this thread. */
const EVENTS_PER_TURN = 128
const LOOK: CallOptions = { client: 'ui', caller: { id: 'ui', operator: true }, quiet: true }

/** After these, the bench is asked how things stand. That sends nothing to the hardware. */
const CHANGES = ['device', 'output', 'latch', 'lock', 'approval', 'interlock', 'policy', 'lost']

/** Follows one bench's events, and keeps what every tab shows of it. */
export class Mirror {
  readonly store = new Store()
  readonly #readings = new Readings(this.store)
  readonly plots = new Plots(this.store, this.#readings)
  #isRefreshing = false
  #isOutdated = false
  /** Ends the present connection's work. */
  #drop = (_error: unknown) => {}

  constructor(readonly link: BenchLink) {}

  /** Runs until `closing` aborts. `rejoin` is called before each try after a lost connection. */
  async run(closing: AbortSignal, rejoin: () => Promise<void>): Promise<void> {
    while (!closing.aborted) {
      const dropped = new AbortController()
      const drop = (error: unknown) => dropped.abort(error)
      this.#drop = drop
      const unlisten = this.link.onToolsChanged(() => this.#refresh())
      await this.#follow(AbortSignal.any([closing, dropped.signal])).catch(drop)
      unlisten()
      const reason = ClawError.from(dropped.signal.reason ?? 'the bench has closed.').message
      this.store.set({ link: { state: 'lost', reason }, approvals: [] })
      await sleep(RETRY_MS, undefined, { signal: closing }).then(rejoin, () => {})
    }
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const { jobs = [] } = await this.#load()
    // The events that follow bring back the readings that still hold, and the jobs that have ended.
    this.store.set({ link: { state: 'live' }, readings: [], jobs })
    let count = 0
    for await (const event of this.link.events(signal)) {
      this.#take(event)
      if (++count % EVENTS_PER_TURN === 0) await setImmediate()
    }
  }

  #take(event: BenchEvent): void {
    const { type, time } = event
    const entry = toEntry(event)
    if (entry) this.store.addEntry(entry)
    if (CHANGES.includes(type)) this.#refresh()
    if (type === 'call_ended' && event.tool === 'watch_start') this.plots.noteWatch(event)
    else if (type === 'call_ended') this.#readings.noteCall(event)
    else if (type === 'sample') this.plots.noteSample(event)
    else if (type === 'interlock') this.plots.noteInterlock(event as BenchEvent & Interlock, time)
    else if (type === 'job') this.#noteJob(event as BenchEvent & Job)
    else if (type === 'output') this.#noteOutput(event)
    else if (type === 'lost') this.#noteGap(event)
    else if (type === 'device' && event.state !== 'connected')
      this.#readings.forget(({ device }) => device === event.device)
  }

  /** What was read from an output no longer holds once the output has changed. */
  #noteOutput({ device, output }: BenchEvent): void {
    this.#readings.forget(
      (reading) => reading.device === device && (reading.args.pin ?? reading.title) === output,
    )
  }

  #noteGap({ count, time }: BenchEvent): void {
    this.#readings.forget(() => true)
    const result = `${count} events are not shown. \`claw log\` has every call.`
    this.store.addEntry({ id: `gap-${time}`, time, kind: 'event', title: 'Gap', result })
  }

  #noteJob({ seq: _, time: __, type: ___, ...job }: BenchEvent & Job): void {
    const put = (next: Job) => {
      const jobs = upsert(this.store.state.jobs, next, (each) => each.job === job.job)
      this.store.set({ jobs: trim(jobs, KEPT.jobs, ({ state }) => state === 'running') })
    }
    put(job)
    if (job.state === 'running') return
    this.#ask<{ result?: { error?: string; output: string } }>('job_status', { job: job.job }).then(
      ({ result }) => put({ ...job, outcome: (result?.error ?? result?.output)?.slice(0, 500) }),
      // The bench forgets old jobs.
      () => {},
    )
  }

  /** A burst of changes costs one more look, however long it is. */
  async #refresh(): Promise<void> {
    this.#isOutdated = true
    if (this.#isRefreshing) return
    this.#isRefreshing = true
    while (this.#isOutdated) {
      this.#isOutdated = false
      await this.#load().catch(this.#drop)
      await setImmediate()
    }
    this.#isRefreshing = false
  }

  async #load(): Promise<{ jobs?: Job[] }> {
    const open = this.store.entries.filter(({ kind }) => kind === 'running')
    const [{ devices, notes, sensors, started }, who] = await Promise.all([
      this.#ask<BenchState>('operator/devices'),
      this.#ask<BenchState & { calls: { id: string }[] }>('operator/who'),
    ])
    const { latches, held_outputs, locks = [], interlocks = [], approvals = [] } = who
    this.store.set({
      ...{ devices, notes, sensors, started, latches, held_outputs, locks, interlocks },
      tools: this.link.tools(),
      approvals: approvals.map((each) => ({ ...each, client: printable(each.client) })),
    })
    // A call whose end was in a gap must not seem to run for ever.
    const gone = open.filter(({ id }) => !who.calls.some((call) => call.id === id))
    for (const entry of this.store.entries.filter((each) => gone.includes(each))) {
      this.store.addEntry({ ...entry, kind: 'unknown' })
    }
    return who
  }

  async #ask<Data>(tool: string, args: object = {}): Promise<Data> {
    const result = await this.link.call(tool, args, LOOK)
    if (!result.success) throw new ClawError(result.code, result.error)
    return result.data as Data
  }
}
