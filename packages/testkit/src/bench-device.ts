import {
  type AnyCommand,
  type Capability,
  type CapabilityDefinition,
  ClawError,
  type Command,
  type DeviceInfo,
  type DeviceView,
  type Hold,
  type Inspection,
  type Peripheral,
  type Pin,
  type ResolvedPin,
} from '@claw/core'
import type { EventLog } from './event-log.js'
import { acquired, transmit } from './send.js'

/** A Peripheral on the harness's bench, and the outputs that its tools have left on. */
export class BenchDevice implements DeviceView {
  readonly memory = new Map<string, unknown>()
  readonly held = new Map<string, Hold>()

  constructor(
    readonly peripheral: Peripheral,
    readonly notices: string[],
    private readonly definitions: readonly CapabilityDefinition[],
    private readonly events: EventLog,
  ) {}

  get name(): string {
    return this.peripheral.name
  }

  get capabilities() {
    return this.peripheral.capabilities ?? {}
  }

  get info(): DeviceInfo {
    const { name, boardType, details = {} } = this.peripheral
    return { name, boardType, state: 'connected', capabilities: this.capabilities, details }
  }

  capability<C extends Capability>(wanted: C) {
    const found = this.capabilities[wanted]
    if (!found) throw new ClawError('unsupported', `${this.name} has no ${wanted}.`)
    return found
  }

  pin(wanted: string, kind: string): ResolvedPin {
    const name = findPin(this.capability(kind as Capability), wanted)
    if (!name) throw new ClawError('invalid_argument', `${this.name} has no ${kind} pin ${wanted}.`)
    return { name, activeLow: false }
  }

  findPin(wanted: string): string | undefined {
    return Object.values(this.capabilities)
      .map((limits) => findPin(limits, wanted))
      .find(Boolean)
  }

  readonly namedPins = (): ResolvedPin[] => []
  readonly registerBytes = () => undefined

  /** As in the runtime, a Command that no capability defines is a write to the whole device. */
  inspect({ name, params }: AnyCommand): Inspection & { capability?: string } {
    for (const { name: capability, commands } of this.definitions) {
      const [, definition] =
        Object.entries(commands).find(
          ([key]) => name === (key.includes('/') ? key : `${capability}.${key}`),
        ) ?? []
      if (definition) return { ...definition.inspect(params as never, this), capability }
    }
    return { effect: 'write', targets: 'device' }
  }

  /** Sends the Command with its canonical params, and notes what it turns on and off. */
  async send(command: AnyCommand, signal: AbortSignal, inspection = this.inspect(command)) {
    const { holds = [], params } = inspection
    // An output counts as on from the attempt, and as off only after the board has answered.
    for (const hold of holds) if (hold.release) this.#hold(hold)
    const canonical = { name: command.name, params: { ...command.params, ...params } }
    const response = await transmit(this.peripheral, canonical as Command, signal)
    for (const hold of holds) if (!hold.release) this.#release(hold.output)
    return response
  }

  /** Sends the release of each held output, and then each capability's safe state. */
  async makeSafe(): Promise<void> {
    const { signal } = new AbortController()
    const commands = [
      ...Array.from(this.held.values(), ({ release }) => release ?? []).flat(),
      ...this.definitions
        .filter(({ name }) => name in this.capabilities)
        .flatMap((definition) => definition.safeState?.(this) ?? []),
    ]
    for (const command of commands) {
      await acquired(this.peripheral, signal, () => this.send(command, signal))
    }
    for (const output of this.held.keys()) this.#release(output)
  }

  #hold(hold: Hold): void {
    const { output, state = 'on' } = hold
    this.held.set(output, hold)
    this.events.emit('output', { device: this.name, output, state })
  }

  #release(output: string): void {
    if (this.held.delete(output)) this.events.emit('output', { device: this.name, output })
  }
}

function findPin(limits: object | undefined, wanted: string): string | undefined {
  const { pins = [] }: { pins?: readonly Pin[] } = limits ?? {}
  return pins.find(({ name, aliases = [] }) =>
    [name, ...aliases].some((known) => known.toLowerCase() === wanted.toLowerCase()),
  )?.name
}
