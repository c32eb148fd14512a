import type { Duplex } from 'node:stream'
import { ClawError } from '@claw/core'
import type { Msg } from '@nats-io/transport-node'
import { type Exchange, randomId } from './exchange.js'
import { type Body, bodyOf, listOf, TOPICS } from './messages.js'
import { ALL, ANY, addressOf, fromBench, isName, matching, type Role, toBench } from './subjects.js'

const REPEAT_MS = 400
const OPEN_MS = 10_000
const ROSTER_MS = 2000
/** The server may pick a bench that has been cut off, so several are asked at once. */
const ROSTER_ASKS = 3

export interface RollCall {
  answers: Map<string, Body>
  /** The benches that should have answered, and did not. */
  missing: string[]
}

interface Question {
  /** Sends it. It runs again and again, since any message may be lost. */
  send(ask: (bench: string, topic: string, body?: Body) => void): void
  /** Returns true when it has heard enough. */
  hear(bench: string, answer: Body): boolean
  /** Gives up when no other bench has answered for this long. */
  patienceMs: number
}

const namesIn = ({ roster }: Body) => listOf(roster).filter(isName)

/** The side of a connection that asks: questions to benches, and streams to them. */
export class Asker {
  readonly #client = randomId()
  readonly #listeners = new Map<unknown, (bench: string, answer: Body) => void>()

  private constructor(
    readonly exchange: Exchange,
    readonly role: Role,
    private readonly user: string,
  ) {}

  static async start(exchange: Exchange, role: Role, user: string): Promise<Asker> {
    const asker = new Asker(exchange, role, user)
    const own = fromBench(matching({ role, user, client: asker.#client }))
    await exchange.listen(own, (message) => asker.#receive(message))
    return asker
  }

  /** The bench names the stream, so a repeat of all that was ever sent on one reaches nothing. */
  async dial(bench: string): Promise<Duplex> {
    let outcome: Duplex | ClawError = new ClawError(
      'disconnected',
      `bench ${bench} does not answer, and nothing was sent. Check its name with \`claw bench list\`, and that \`claw serve\` is running there.`,
    )
    await this.#ask({
      patienceMs: OPEN_MS,
      send: (ask) => ask(bench, TOPICS.open),
      hear: (from, { stream, refusal }) => {
        if (from !== bench) return false
        if (typeof stream !== 'string' || !/^[\w-]{16}$/.test(stream)) {
          outcome = new ClawError('busy', `bench ${bench}: ${refusal}`)
          return true
        }
        const address = this.#address(bench, stream)
        outcome = this.exchange.addStream(fromBench(address), toBench(address), 'caller')
        return true
      },
    })
    if (outcome instanceof ClawError) throw outcome
    return outcome
  }

  /** The benches that have joined and not said goodbye, as one of them remembers. */
  async roster(): Promise<string[]> {
    let names: string[] = []
    await this.#ask({
      patienceMs: ROSTER_MS,
      send: (ask) => ask(ANY, TOPICS.roster),
      hear(_, answer) {
        names = namesIn(answer)
        return true
      },
    })
    return names
  }

  /** Puts a question to every bench. It ends as soon as all on the roster, and all `known`, answer. */
  async callRoll(
    topic: string,
    body: Body,
    known: Iterable<string>,
    patienceMs: number,
  ): Promise<RollCall> {
    const answers = new Map<string, Body>()
    const missing = new Set(known)
    let hasRoster = false
    await this.#ask({
      patienceMs,
      send(ask) {
        for (const bench of hasRoster ? missing : [ALL]) ask(bench, topic, body)
        for (let count = 0; !hasRoster && count < ROSTER_ASKS; count++) ask(ANY, TOPICS.roster)
      },
      hear(bench, answer) {
        if (answer.roster === undefined) {
          answers.set(bench, answer)
          missing.delete(bench)
        } else {
          hasRoster = true
          for (const name of namesIn(answer)) if (!answers.has(name)) missing.add(name)
        }
        return hasRoster && missing.size === 0
      },
    })
    return { answers, missing: [...missing].sort() }
  }

  #address(bench: string, topic: string) {
    return { bench, role: this.role, user: this.user, client: this.#client, topic }
  }

  #ask({ send, hear, patienceMs }: Question): Promise<void> {
    const id = randomId()
    const heard = new Set<string>()
    let quietMs = 0
    const ask = (bench: string, topic: string, body?: Body) =>
      this.exchange.publish(toBench(this.#address(bench, topic)), { ...body, id })
    return new Promise((resolve) => {
      const end = () => {
        clearInterval(timer)
        this.#listeners.delete(id)
        resolve()
      }
      const timer = setInterval(() => {
        quietMs += REPEAT_MS
        if (quietMs >= patienceMs || this.exchange.nats.isClosed()) end()
        else send(ask)
      }, REPEAT_MS)
      this.#listeners.set(id, (bench, answer) => {
        if (!heard.has(bench)) quietMs = 0
        heard.add(bench)
        if (hear(bench, answer)) end()
      })
      send(ask)
    })
  }

  #receive(message: Msg): void {
    const stream = this.exchange.streams.get(message.subject)
    if (stream) {
      stream.receive(message.data)
      return
    }
    const address = addressOf(message.subject)
    if (!isName(address.bench)) return
    if (address.topic !== TOPICS.answer) {
      this.exchange.reset(message, toBench(address))
      return
    }
    const answer = bodyOf(message)
    this.#listeners.get(answer.id)?.(address.bench, answer)
  }
}
