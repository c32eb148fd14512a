import type { Hash } from 'node:crypto'
import { type AnyCommand, type CallOrigin, ClawError, type ErrorCode } from '@claw/core'
import type { AuditLog } from './audit-log.js'
import { Loggable } from './loggable.js'

export const FORMAT_VERSION = 1

/** A scan fits. A longer job is summarised: its first Commands, their number, and a hash of all. */
const MAX_COMMANDS = 128
const MAX_COMMAND_CHARACTERS = 32 * 1024
/** A step's first write is listed beyond those limits too, if it is this short. */
const SHORT_COMMAND_CHARACTERS = 512
const COMMANDS_IN_EVENT = 16

/** The process id comes first, so that a reader can tell a call that runs from one that died. */
const ID_PREFIX = `${process.pid}-${Date.now().toString(36)}`
let calls = 0

/** One call's lines in the log: an intent before each step's first write, and an outcome. */
export class CallRecord {
  /** The device that it used. A batch's Commands name theirs. */
  device?: string
  approved?: boolean
  /** What every line says of the call, with what is `sensitive` left out. */
  readonly head: { id: string; client: string; user?: string; tool: string; args: unknown }
  readonly #startMs = Date.now()
  readonly #start = performance.now()
  readonly #loggable = new Loggable()
  /** What both lines begin with: JSON members, without the closing brace. */
  #opening?: string
  readonly #commands: string[] = []
  readonly #firstCommands: object[] = []
  #count = 0
  #characters = 0
  #hash?: Hash
  #wrote = false
  #intended = false
  #step?: { number: number; tool?: string; args?: object; device?: string }

  constructor(
    private readonly log: AuditLog,
    tool: string,
    args: unknown,
    { client, caller }: CallOrigin,
  ) {
    this.head = {
      id: `${ID_PREFIX}-${++calls}`,
      client: client.slice(0, 200),
      user: caller?.user,
      tool: tool.slice(0, 200),
      args: this.#loggable.of(args ?? {}),
    }
  }

  get wrote(): boolean {
    return this.#wrote
  }

  get hidSecret(): boolean {
    return this.#loggable.hidSecret
  }

  get startMs(): number {
    return this.#startMs
  }

  /** A batch goes on to this step, whose first write gets an intent of its own. */
  nextStep(
    number: number,
    step?: { tools: readonly string[]; given: object; device?: { name: string } },
  ) {
    this.#step = { number, tool: step?.tools[0], args: step?.given, device: step?.device?.name }
    this.#intended = false
  }

  /** Notes a Command that is about to be sent, or that was `refused`. */
  add(device: string, { name, params }: AnyCommand, refused?: ErrorCode): string {
    this.device ??= device
    const command = { device, name, params: this.#loggable.of(params), refused }
    const entry = JSON.stringify(command)
    this.#count++
    this.#characters += entry.length
    if (
      this.#count <= MAX_COMMANDS &&
      (this.#count === 1 || this.#characters <= MAX_COMMAND_CHARACTERS)
    ) {
      this.#commands.push(entry)
      if (this.#count <= COMMANDS_IN_EVENT) this.#firstCommands.push(command)
    } else {
      // Loaded here, since most processes never need it.
      this.#hash ??= process
        .getBuiltinModule('node:crypto')
        .createHash('sha256')
        .update(`${this.#commands.join('\n')}\n`)
      this.#hash.update(`${entry}\n`)
    }
    return entry
  }

  /** Comes before a write. A write that cannot be logged is refused. */
  intend(command = ''): void {
    if (this.#intended) return
    const step = this.#step
    // Only the first intent repeats all of a batch's arguments.
    const opening =
      step && this.#wrote
        ? this.#open({ tool: step.tool, args: this.#loggable.of(step.args) })
        : this.#whole
    const rest = JSON.stringify({
      type: 'intent',
      step: step?.number,
      device: step?.device ?? this.device ?? null,
    })
    try {
      this.log.append(`${opening},${rest.slice(1, -1)},"commands":[${command}]}`, Date.now())
    } catch (error) {
      throw new ClawError(
        'denied',
        `writes are refused while the audit log in ${this.log.folder} cannot be written: ` +
          `${ClawError.from(error).message}. Free some space, or make the folder writable.`,
      )
    }
    this.#intended = this.#wrote = true
    if (this.#hash && step && command && command.length <= SHORT_COMMAND_CHARACTERS)
      this.#commands.push(command)
  }

  /** Never throws: the call is over, and a read or a stop does not depend on the log. */
  end(failure?: { code: ErrorCode; message: string }): object {
    const durationMs = performance.now() - this.#start
    const ending = {
      device: this.device,
      outcome: failure?.code ?? 'ok',
      // A message can quote the arguments.
      error: this.hidSecret ? undefined : failure?.message.slice(0, 1000),
      approved: this.approved,
      duration_ms: Math.round(durationMs * 100) / 100,
      command_count: this.#count,
      commands_sha256: this.#hash?.digest('hex'),
    }
    try {
      const tail = JSON.stringify(ending).slice(1, -1)
      this.log.append(
        `${this.#whole},"type":"outcome",${tail},"commands":[${this.#commands}]}`,
        this.#startMs + durationMs,
      )
    } catch {}
    return { ...ending, commands: this.#firstCommands }
  }

  get #whole(): string {
    this.#opening ??= this.#open()
    return this.#opening
  }

  #open(changes?: object): string {
    const { id, client, user, tool, args } = this.head
    const time = new Date(this.#startMs).toISOString()
    const members = { v: FORMAT_VERSION, id, time, client, user, tool, args, ...changes }
    return JSON.stringify(members).slice(0, -1)
  }
}
