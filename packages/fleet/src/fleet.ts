import { type Claw, ClawError, type ToolResult } from '@claw/core'
import { type JoinOptions, joinStream } from '@claw/mcp'
import { Asker, type RollCall } from './asker.js'
import { Exchange } from './exchange.js'
import { type Login, logIn } from './login.js'
import { type Body, bodyOf, type Card, readCard, TOPICS } from './messages.js'
import { addressOf, isName, newsOf } from './subjects.js'

const ROLL_CALL_MS = 2000

export interface ClientOptions extends Login, JoinOptions {
  /** This machine's config, whose `policy.files` applies to the paths in calls. */
  config?: string
}

export const toFailure = (thrown: unknown): ToolResult => {
  const { code, message, data } = ClawError.from(thrown)
  return { success: false, output: '', error: message, code, data: { ...data } }
}

/** With a caller's login, an operator's command gets as far as a caller may: a stop still stops. */
async function startAsking(exchange: Exchange, user: string, operator?: boolean): Promise<Asker> {
  for (const role of operator ? (['operator', 'caller'] as const) : (['caller'] as const)) {
    try {
      return await Asker.start(exchange, role, user)
    } catch (error) {
      if (ClawError.from(error).code !== 'permission') throw error
    }
  }
  const fix = "Set CLAW_NATS_USER to the name that the server's config gives this login."
  throw new ClawError('permission', `this NATS login may not call as ${user}. ${fix}`)
}

/** A caller's side of the fleet: which benches there are, and the way to each. */
export class Fleet {
  /** The benches that answered last time, or have come since. */
  readonly cards = new Map<string, Card>()
  /** These too are expected to answer, until they say goodbye or are forgotten. */
  readonly #known = new Set<string>()

  private constructor(
    private readonly asker: Asker,
    private readonly options: ClientOptions,
  ) {}

  static async connect(options: ClientOptions): Promise<Fleet> {
    const { nats, user } = await logIn(options)
    const exchange = new Exchange(nats)
    try {
      return new Fleet(await startAsking(exchange, user, options.operator), options)
    } catch (error) {
      await exchange.close()
      throw error
    }
  }

  get isOperator(): boolean {
    return this.asker.role === 'operator'
  }

  /** `onChange` is called when a bench comes, goes or gets new tools. */
  async followNews(onChange: () => void): Promise<void> {
    const { exchange } = this.asker
    exchange.onReconnect = () => this.list().then(onChange)
    await exchange.listen(newsOf('*'), (message) => {
      const { bench } = addressOf(message.subject)
      const news = bodyOf(message)
      if (!isName(bench)) return
      if (news.gone === true) {
        this.cards.delete(bench)
        this.#known.delete(bench)
      } else this.#note(bench, news)
      onChange()
    })
  }

  async list(): Promise<{ cards: Card[]; missing: string[] }> {
    const { answers, missing } = await this.askAll(TOPICS.card, {}, ROLL_CALL_MS)
    for (const name of missing) this.cards.delete(name)
    const cards = [...answers].map(([name, answer]) => this.#note(name, answer))
    return { cards: cards.sort((a, b) => (a.name < b.name ? -1 : 1)), missing }
  }

  askAll(topic: string, body: Body, patienceMs: number): Promise<RollCall> {
    return this.asker.callRoll(topic, body, this.#known, patienceMs)
  }

  /** A connection of its own to one bench. */
  join(bench: string, options?: JoinOptions): Promise<Claw> {
    const dial = () => this.asker.dial(bench)
    return joinStream(`bench ${bench}`, dial, { ...this.options, ...options })
  }

  /** The same Claw, but closing it also ends this connection to NATS. */
  handOver(claw: Claw): Claw {
    return { ...claw, close: () => claw.close().finally(() => this.close()) }
  }

  close(): Promise<void> {
    return this.asker.exchange.close()
  }

  #note(name: string, body: Body): Card {
    const card = readCard(name, body)
    this.cards.set(name, card)
    this.#known.add(name)
    return card
  }
}
