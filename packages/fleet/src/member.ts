import { type Claw, ClawError, type ToolResult } from '@claw/core'
import { serveStream } from '@claw/mcp'
import type { Msg } from '@nats-io/transport-node'
import { Asker } from './asker.js'
import { Exchange, randomId } from './exchange.js'
import { checkLabels, type Labels } from './labels.js'
import { type Login, logIn } from './login.js'
import { type Body, bodyOf, TOPICS } from './messages.js'
import { NameClaim } from './name-claim.js'
import { keepCard } from './own-card.js'
import {
  type Address,
  ALL,
  ANY,
  addressOf,
  checkName,
  fromBench,
  isName,
  matching,
  newsOf,
  toBench,
} from './subjects.js'

const MAX_STREAMS_PER_USER = 1024
const REMEMBERED_STOPS = 256

const NO_LOGIN =
  'the NATS server asks for no login, so anyone who reaches it can be any user, or an operator. `claw fleet config` prints a config that does.'

export interface MemberOptions extends Login {
  /** The bench's name in the fleet. */
  bench: string
  labels?: Labels
  onWarning?(message: string): void
}

export interface FleetMember {
  /** Resolves, with the reason, if the bench drops out for good, as when another has its name. */
  failed: Promise<ClawError>
  /** Ends its callers' connections, and says goodbye. The bench itself stays open. */
  close(): Promise<void>
}

/** A bench's side of the fleet. */
class Member {
  readonly #closing = new AbortController()
  readonly #claim: NameClaim
  readonly #roster = new Set<string>()
  readonly #streamCounts = new Map<string, number>()
  readonly #stops = new Map<string, Promise<ToolResult>>()
  #card?: object
  #lastPeer = 0

  constructor(
    private readonly claw: Claw,
    private readonly exchange: Exchange,
    private readonly bench: string,
  ) {
    this.#claim = new NameClaim(exchange, bench)
  }

  async start(labels: Labels): Promise<FleetMember> {
    const { claw, exchange, bench } = this
    const asker = await Asker.start(exchange, 'bench', bench)
    await exchange.listen(newsOf('*'), (message) => this.#hearNews(message))
    const learnRoster = async () => {
      for (const name of await asker.roster()) this.#roster.add(name)
    }
    await Promise.all([this.#claim.take(), learnRoster()])
    const announce = () => this.#card && exchange.publish(newsOf(bench), this.#card)
    this.#card = await keepCard(claw, labels, this.#closing.signal, announce)
    this.#claim.lost.throwIfAborted()
    const failed = this.#watchForFailure()
    this.#roster.add(bench)
    const receive = (message: Msg) => this.#receive(message)
    await exchange.listen(toBench(matching({ bench })), receive)
    await exchange.listen(toBench(matching({ bench: ALL })), receive)
    await exchange.listen(toBench(matching({ bench: ANY })), receive, 'benches')
    exchange.onReconnect = () => {
      this.#claim.repeat()
      announce()
      void learnRoster()
    }
    announce()
    await exchange.nats.flush()
    return { failed, close: () => this.close() }
  }

  async close(): Promise<void> {
    if (this.#card && !this.#claim.lost.aborted) {
      this.exchange.publish(newsOf(this.bench), { gone: true })
    }
    this.#closing.abort()
    this.#claim.drop()
    await this.exchange.close()
  }

  #watchForFailure(): Promise<ClawError> {
    return new Promise((resolve) => {
      const fail = (error: ClawError) => {
        if (!this.#closing.signal.aborted) this.close().then(() => resolve(error))
      }
      this.#claim.lost.addEventListener('abort', () => fail(this.#claim.lost.reason))
      this.exchange.nats.closed().then((error) => {
        fail(new ClawError('disconnected', `the connection to NATS has ended (${error?.message}).`))
      })
    })
  }

  #hearNews(message: Msg): void {
    const { bench } = addressOf(message.subject)
    if (bodyOf(message).gone === true) this.#roster.delete(bench)
    else if (isName(bench)) this.#roster.add(bench)
    this.#roster.add(this.bench)
  }

  #receive(message: Msg): void {
    const stream = this.exchange.streams.get(message.subject)
    if (stream) {
      stream.receive(message.data)
      return
    }
    const sent = addressOf(message.subject)
    const address = { ...sent, bench: this.bench }
    if (this.#closing.signal.aborted || !isName(sent.user) || !/^[\w-]+$/.test(sent.client)) return
    if (!Object.hasOwn(TOPICS, sent.topic)) {
      if (sent.bench === this.bench) this.exchange.reset(message, fromBench(address))
      return
    }
    const question = bodyOf(message)
    const answer = (body?: object) => {
      const subject = fromBench({ ...address, topic: TOPICS.answer })
      this.exchange.publish(subject, { ...body, id: question.id })
    }
    if (sent.topic === TOPICS.roster) {
      answer({ roster: [...this.#roster] })
      return
    }
    // One bench has no business with another's hardware.
    if (sent.role !== 'caller' && sent.role !== 'operator') return
    if (sent.topic === TOPICS.card) answer(this.#card)
    else if (sent.topic === TOPICS.open && sent.bench === this.bench) answer(this.#open(address))
    else if (sent.topic === TOPICS.stop) this.#stop(address, question).then(answer)
    else if (sent.topic === TOPICS.forget && sent.role === 'operator') {
      if (question.bench !== this.bench) this.#roster.delete(String(question.bench))
      answer()
    }
  }

  #open(asked: Address): Body {
    const { user, role } = asked
    const count = (change: number) =>
      this.#streamCounts.set(user, (this.#streamCounts.get(user) ?? 0) + change)
    if ((this.#streamCounts.get(user) ?? 0) >= MAX_STREAMS_PER_USER) {
      return { refusal: `${user} already has ${MAX_STREAMS_PER_USER} connections to it.` }
    }
    const address = { ...asked, topic: randomId() }
    const stream = this.exchange.addStream(toBench(address), fromBench(address), 'bench')
    count(1)
    stream.once('close', () => count(-1))
    const peer = { id: `nats${++this.#lastPeer}`, user, operator: role === 'operator' }
    void serveStream(this.claw, stream, peer)
    return { stream: address.topic }
  }

  /** A stop for the whole fleet needs no stream. Asked again, it gives the same answer. */
  #stop({ user, role }: Address, { id, device, latch }: Body): Promise<ToolResult> {
    const key = `${user}.${String(id).slice(0, 64)}`
    let result = this.#stops.get(key)
    if (!result) {
      const caller = { id: `nats${++this.#lastPeer}`, user, operator: role === 'operator' }
      const args: object = { device, latch }
      result = this.claw.call('device_stop', args, { client: `fleet@${user}`, caller })
      this.#stops.set(key, result)
      const [oldest = ''] = this.#stops.keys()
      if (this.#stops.size > REMEMBERED_STOPS) this.#stops.delete(oldest)
    }
    return result
  }
}

/** Puts a bench in the fleet. It dials out, and needs no open port. */
export async function serveFleet(claw: Claw, options: MemberOptions): Promise<FleetMember> {
  const bench = checkName('bench', options.bench)
  const labels = checkLabels(options.labels ?? {})
  const { nats } = await logIn(options, bench)
  if (!nats.info?.auth_required) options.onWarning?.(NO_LOGIN)
  const member = new Member(claw, new Exchange(nats), bench)
  return member.start(labels).catch(async (thrown) => {
    await member.close()
    const error = ClawError.from(thrown)
    if (error.code !== 'permission') throw error
    const fix = `Use the key file that \`claw fleet config --benches ${bench}\` made.`
    throw new ClawError('permission', `this NATS login may not be the bench ${bench}. ${fix}`)
  })
}
