import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ClawError } from '@claw/core'
import { nameKey } from '../name-key.js'

const FORMAT_VERSION = 1

/** A stop that lasts until an operator resumes. */
export interface Latch {
  /** Absent for the whole bench, devices that appear later included. */
  device?: string
  reason: string
  time: string
}

const hash = (text: string) =>
  process.getBuiltinModule('node:crypto').hash('sha256', text).slice(0, 16)

const isSame = (a?: string, b?: string) => nameKey(a ?? '') === nameKey(b ?? '')

/** A file that cannot be read was still put there by a stop. */
function readLatch(path: string): Latch[] {
  try {
    const { v, device, reason, time } = JSON.parse(readFileSync(path, 'utf8'))
    if (v !== FORMAT_VERSION) throw new Error('another version')
    return [{ device: device && String(device), reason: String(reason), time: String(time) }]
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return []
    return [{ reason: `${path}, which cannot be read`, time: 'an unknown time' }]
  }
}

/**
 * One bench's latches. Each is a file in `~/.claw/latches`, read before every write, so it outlives
 * the process and applies to the others.
 */
export class Latches {
  readonly #root: string
  /** Those that could not be saved still hold in this process. */
  #unsaved: Latch[] = []

  constructor(
    home: string,
    private readonly benchKey: () => string,
    private readonly onChanged: (latches: Latch[]) => void,
  ) {
    this.#root = join(home, 'latches')
  }

  get all(): Latch[] {
    return [...this.#unsaved, ...this.#files().flatMap(readLatch)]
  }

  on(device: { answersTo(name: string): boolean }): Latch | undefined {
    return this.all.find((latch) => latch.device === undefined || device.answersTo(latch.device))
  }

  /** Refuses a write to a latched device. */
  check(device: { answersTo(name: string): boolean }): void {
    const latch = this.on(device)
    if (!latch) return
    throw new ClawError(
      'denied',
      `writes are refused: it was stopped and latched by ${latch.reason} at ${latch.time}. ` +
        'Only an operator can end that, with `claw resume`.',
      { latched: true },
    )
  }

  /** Latches these devices, or all. Returns why that will not outlive the process, if it will not. */
  set(devices: readonly (string | undefined)[], reason: string): string | undefined {
    const time = new Date().toISOString()
    const problems = devices.map((device) => this.#save({ device, reason, time }))
    this.onChanged(this.all)
    return problems.find(Boolean)
  }

  /** Ends one device's latch, or all. `others` stay latched if the whole bench was. */
  clear(device?: string, others: readonly string[] = []): void {
    const whole = this.all.find((latch) => latch.device === undefined)
    const ends = (latch: Latch) =>
      device === undefined || latch.device === undefined || isSame(latch.device, device)
    if (whole && device !== undefined)
      for (const other of others) this.#save({ ...whole, device: other })
    this.#unsaved = this.#unsaved.filter((latch) => !ends(latch))
    for (const path of this.#files()) if (readLatch(path).some(ends)) rmSync(path, { force: true })
    this.onChanged(this.all)
  }

  #files(): string[] {
    // Most benches were never latched, and this tells so without the cost of loading a hash.
    if (!existsSync(this.#root)) return []
    const prefix = hash(this.benchKey())
    return readdirSync(this.#root)
      .filter((name) => name.startsWith(prefix))
      .map((name) => join(this.#root, name))
  }

  #save(latch: Latch): string | undefined {
    // The first reason is the one worth keeping.
    if (this.all.some(({ device }) => isSame(device, latch.device))) return undefined
    try {
      mkdirSync(this.#root, { recursive: true, mode: 0o700 })
      const name = `${hash(this.benchKey())}-${hash(nameKey(latch.device ?? ''))}.json`
      writeFileSync(join(this.#root, name), JSON.stringify({ v: FORMAT_VERSION, ...latch }))
      return undefined
    } catch (error) {
      this.#unsaved.push(latch)
      return `The latch could not be saved, so it ends with this process: ${ClawError.from(error).message}`
    }
  }
}
