import { ClawError, printable } from '@claw/core'
import { type Ask, DIALECTS, type Dialect } from './dialects.js'
import { identify, type Model, modelIn } from './models.js'
import type { Wire } from './wire.js'

const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i
/** SCPI answers 9.9E37 and above for a value that it could not measure. */
const NOT_A_NUMBER = 9.9e37

const endsLine = (received: string) => received.endsWith('\n')

/** A Korad ends its reply with nothing, so it is complete once it names a model, or time is up. */
async function askIdentity(wire: Wire, terminators: string[], gapMs: number): Promise<string> {
  const [terminator, ...others] = terminators
  const isComplete = (received: string) =>
    endsLine(received) || modelIn(received)?.dialect === 'korad'
  try {
    return (await wire.request(`*IDN?${terminator}`, { isComplete, gapMs })).trim()
  } catch (thrown) {
    const { code, data } = ClawError.from(thrown)
    if (code !== 'timeout') throw thrown
    if (data?.hex) return Buffer.from(String(data.hex), 'hex').toString('latin1').trim()
    if (others.length === 0) throw thrown
    return askIdentity(wire, others, gapMs)
  }
}

/** Commands and queries on a supply that has said what it is. Its users must take turns. */
export class Link {
  readonly dialect: Dialect
  /** After a query that failed, its reply may still come. */
  #inStep = true

  private constructor(
    private readonly wire: Wire,
    readonly identity: string,
    readonly model: Model,
    private readonly gapMs: number,
  ) {
    this.dialect = DIALECTS[model.dialect]
  }

  static async open(wire: Wire, configured?: Model, gapMs?: number): Promise<Link> {
    const terminators = configured ? [DIALECTS[configured.dialect].terminator] : ['\n', '']
    const identity = await askIdentity(wire, terminators, gapMs ?? 0)
    const model = identify(identity, configured)
    return new Link(wire, identity, model, gapMs ?? DIALECTS[model.dialect].gapMs)
  }

  async tell(command: string, signal?: AbortSignal): Promise<void> {
    await this.wire.request(command + this.dialect.terminator, { gapMs: this.gapMs, signal })
  }

  /** Asks for the identity, and drops whatever comes before it. */
  async synchronize(signal?: AbortSignal): Promise<void> {
    const { terminator } = this.dialect
    await this.#request(
      '*IDN?',
      (received) => received.includes(this.identity) && received.endsWith(terminator),
      signal,
    )
  }

  ask(signal?: AbortSignal): Ask {
    const text = (query: string) => this.#query(query, signal)
    const parsed = async <T>(query: string, parse: (reply: string) => T | undefined) => {
      const reply = await text(query)
      const value = parse(reply)
      if (value !== undefined) return value
      this.#inStep = false
      const shown = printable(reply.slice(0, 64))
      throw new ClawError('protocol', `it answered "${shown}" to ${query}, which is not valid.`)
    }
    const oneOf: Ask['oneOf'] = (query, words) =>
      parsed(query, (reply) => words.find((word) => word === reply.toUpperCase()))
    return {
      text,
      oneOf,
      number: (query) =>
        parsed(query, (reply) =>
          NUMBER.test(reply) && Math.abs(Number(reply)) < NOT_A_NUMBER ? Number(reply) : undefined,
        ),
      flag: async (query) => ['ON', '1'].includes(await oneOf(query, ['ON', 'OFF', '1', '0'])),
      hex: (query) =>
        parsed(query, (reply) =>
          /^(0x)?[\da-f]+$/i.test(reply) ? Number.parseInt(reply, 16) : undefined,
        ),
    }
  }

  async #query(query: string, signal?: AbortSignal): Promise<string> {
    if (!this.#inStep) await this.synchronize(signal)
    const length = this.dialect.replyBytes?.(query)
    if (length === undefined) return (await this.#request(query, endsLine, signal)).trim()
    // Some Korads send a stray sixth byte.
    const reply = await this.#request(query, (received) => received.length >= length, signal)
    return reply.slice(0, length)
  }

  async #request(query: string, isComplete: (received: string) => boolean, signal?: AbortSignal) {
    const { gapMs, dialect } = this
    this.#inStep = false
    const reply = await this.wire.request(query + dialect.terminator, { isComplete, gapMs, signal })
    this.#inStep = true
    return reply
  }
}
