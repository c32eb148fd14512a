import { ClawError, printable } from '@claw/core'
import type { Reading, Setpoints } from './capability.js'
import { type Channel, checkLevels, type Levels, titleOf } from './channels.js'
import type { Ask, Dialect } from './dialects.js'
import type { Link } from './link.js'
import { tidy, toStep } from './quantity.js'

/** More than any of the supplies keeps. */
const MAX_QUEUED_ERRORS = 32

/** The work of one Command on one channel. */
export class Driver {
  readonly #ask: Ask
  readonly #dialect: Dialect
  readonly #number: number
  /** Whether a setting has been sent. */
  changed = false

  constructor(
    private readonly link: Link,
    private readonly channel: Channel,
    private readonly signal: AbortSignal,
  ) {
    this.#ask = link.ask(signal)
    this.#dialect = link.dialect
    this.#number = channel.channel
  }

  async read(): Promise<Reading> {
    const queries = this.#dialect.queries(this.#number)
    return {
      ...(await this.#state()),
      ...(await this.#setpoints()),
      volts: tidy(await this.#ask.number(queries.volts)),
      amps: tidy(await this.#ask.number(queries.amps)),
    }
  }

  async set({ volts, amps }: Levels): Promise<Setpoints> {
    checkLevels(this.channel, { volts, amps })
    await this.#prepare()
    if ((volts === undefined || amps === undefined) && (await this.#state()).on)
      throw new ClawError('busy', `${titleOf(this.channel)} is on. Give both volts and amps.`)
    const { voltsStep, ampsStep } = this.link.model
    const before = await this.#setpoints()
    const wanted = { ...before }
    const commands: string[] = []
    if (amps !== undefined && amps !== before.setAmps) {
      wanted.setAmps = toStep(amps, ampsStep)
      commands.push(this.#dialect.setAmps(this.#number, wanted.setAmps))
    }
    if (volts !== undefined && volts !== before.setVolts) {
      wanted.setVolts = toStep(volts, voltsStep)
      commands.push(this.#dialect.setVolts(this.#number, wanted.setVolts))
    }
    // What falls goes first, so that a live rail never has the higher of both levels.
    if (Math.abs(wanted.setVolts) < Math.abs(before.setVolts)) commands.reverse()
    for (const command of commands) await this.#apply(command)
    const after = await this.#setpoints()
    const isNear = (key: keyof Setpoints, step: number) =>
      Math.abs(after[key] - wanted[key]) <= step / 2
    if (!isNear('setVolts', voltsStep) || !isNear('setAmps', ampsStep))
      throw this.#notTaken(`was set to ${show(wanted)}, but reads back ${show(after)}.`)
    if (volts !== undefined) await this.#protect()
    return after
  }

  async turnOn({ volts, amps }: Required<Levels>): Promise<undefined> {
    checkLevels(this.channel, { volts, amps })
    await this.#prepare()
    await this.#expect(volts, amps)
    if (await this.#protect()) await this.#expect(volts, amps)
    await this.#apply(this.#dialect.turn(this.#number, true))
    if (!(await this.#state()).on)
      throw this.#notTaken('did not stay on. If a protection has tripped, clear it at the panel.')
  }

  /** The command goes out before any query, so it reaches a supply that has stopped answering. */
  async turnOff(): Promise<undefined> {
    await this.sendOff()
    await this.checkOff()
  }

  async checkOff(): Promise<void> {
    if ((await this.#state()).on) throw this.#notTaken('is still on. Turn it off at the panel.')
  }

  sendOff(): Promise<void> {
    return this.#tell(this.#dialect.turn(this.#number, false))
  }

  #state() {
    return this.#dialect.state(this.#ask, this.#number)
  }

  async #setpoints(): Promise<Setpoints> {
    const { setVolts, setAmps } = this.#dialect.queries(this.#number)
    return {
      setVolts: tidy(await this.#ask.number(setVolts)),
      setAmps: tidy(await this.#ask.number(setAmps)),
    }
  }

  async #expect(volts: number, amps: number): Promise<void> {
    const now = await this.#setpoints()
    if (now.setVolts === volts && now.setAmps === amps) return
    throw new ClawError(
      'busy',
      `${titleOf(this.channel)} was just changed to ${show(now)}, so it was not turned on. Check who else uses the supply.`,
    )
  }

  /** Drops the errors that others left in the queue, and refuses a channel that moves another. */
  async #prepare(): Promise<void> {
    for (let count = 0; count < MAX_QUEUED_ERRORS && (await this.#nextError()); count++);
    const { model } = this.link
    if (!model.tracking?.includes(this.#number)) return
    if (!(await this.#dialect.isTied?.(this.#ask, model))) return
    throw new ClawError(
      'unsupported',
      `channels ${model.tracking.join(' and ')} are in tracking, series or parallel mode, where their limits cannot be checked. Make them independent at the panel.`,
    )
  }

  /** Puts `max_volts` into the supply, unless it has a lower level. Returns whether it did. */
  async #protect(): Promise<boolean> {
    const { protection } = this.#dialect
    const { maxVolts, rating } = this.channel
    if (!protection || !rating || !maxVolts || maxVolts >= Math.abs(rating.volts)) return false
    const level = async () =>
      Math.abs((await protection.level(this.#ask, this.#number)) ?? Number.POSITIVE_INFINITY)
    const highest = Math.max(maxVolts, protection.lowestVolts)
    if ((await level()) <= highest) return false
    const volts = toStep(Math.sign(rating.volts) * highest, this.link.model.voltsStep)
    for (const command of protection.set(this.#number, volts)) await this.#apply(command)
    if ((await level()) <= highest) return true
    throw this.#notTaken(`did not take ${volts} V as its over-voltage protection.`)
  }

  async #nextError(): Promise<string | undefined> {
    const { nextError } = this.#dialect
    const reply = nextError && (await this.#ask.text(nextError))
    return reply && !/^[+-]?0\b/.test(reply) ? printable(reply.slice(0, 100)) : undefined
  }

  async #tell(command: string): Promise<void> {
    this.signal.throwIfAborted()
    this.changed = true
    await this.link.tell(command, this.signal)
  }

  async #apply(command: string): Promise<void> {
    await this.#tell(command)
    const error = await this.#nextError()
    if (error) throw this.#notTaken(`refused "${command}" with the error ${error}.`)
  }

  #notTaken(what: string): ClawError {
    return new ClawError('verify_failed', `${titleOf(this.channel)} ${what}`)
  }
}

const show = ({ setVolts, setAmps }: Setpoints) => `${setVolts} V and ${setAmps} A`
