import { ClawError } from '@claw/core'
import type { Model } from '../models.js'
import type { Endpoint } from '../wire.js'
import { COMMAND_SETS, type CommandSet } from './command-sets.js'
import { Panel, Rejection } from './panel.js'

const NOTATION: Record<string, string> = {
  '[': '(?:',
  ']': ')?',
  '#': '(?<channel>\\d)',
  '%': '(?<value>[\\w.+-]+)',
  ',': ', ?',
}

const toPattern = (command: string) =>
  new RegExp(`^:?${command.replace(/[[\]#%,?*()]/g, (sign) => NOTATION[sign] ?? `\\${sign}`)}$`)

/** A supply that speaks its model's dialect. Any command that is not in its table is an error. */
export class SimulatedSupply {
  readonly panel: Panel
  readonly terminator: string
  readonly #commands: [RegExp, CommandSet['commands'][string]][]

  constructor(model: Model) {
    const { identity, terminator, commands } = COMMAND_SETS[model.dialect]
    this.panel = new Panel(model)
    this.terminator = terminator
    this.#commands = Object.entries({ '*IDN?': () => identity(model.name), ...commands }).map(
      ([command, handler]) => [toPattern(command), handler],
    )
  }

  /** Runs one command, and returns the reply, which is empty if there is none. */
  receive(line: string): string {
    const text = line.trim().toUpperCase()
    try {
      const [pattern, handler] = this.#commands.find(([each]) => each.test(text)) ?? []
      if (!pattern || !handler) throw new Rejection('-113,"Undefined header"')
      const { channel, value = '' } = pattern.exec(text)?.groups ?? {}
      const reply = handler(this.panel.output(channel), value, this.panel)
      return reply === undefined ? '' : `${reply}${this.terminator}`
    } catch (error) {
      if (!(error instanceof Rejection)) throw error
      this.panel.queue(error.message)
      return ''
    }
  }

  /** A connection to it within this process. */
  readonly endpoint: Endpoint = {
    locate: async () => {},
    open: async () => ({
      request: async (text, { isComplete, signal }) => {
        signal?.throwIfAborted()
        const reply = this.receive(text)
        if (isComplete?.(reply) ?? true) return reply
        throw new ClawError('timeout', `no reply came to ${text.trim()}.`)
      },
      close: async () => {},
    }),
  }
}
