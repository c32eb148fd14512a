import { setTimeout as sleep } from 'node:timers/promises'
import { type Claw, ClawError } from '@claw/core'
import { watchForServers } from '@claw/mcp'
import { locateBench } from '@claw/runtime'
import type { Command } from 'commander'
import { benchOptions, isRemote } from '../bench.js'
import { interrupted } from '../lifetime.js'
import { AS_OPERATOR, joinAsOperator } from '../operator.js'
import { note, report, warn } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { askPerson, canAsk } from '../prompt.js'

const POLL_MS = 250
/** A key that was meant for a withdrawn question must not answer the next one. */
const AFTER_WITHDRAWAL_MS = 1500

const NO_TERMINAL = 'claw approve asks a person, so it needs a terminal. With ssh, add -t.'
const ATTACHED = 'Calls that need approval now appear here. Ctrl-C quits.'
const NO_BENCH = 'Waiting for `claw serve` or `claw mcp` to start with this config.'

interface Approval {
  id: string
  text: string
  client: string
  /** In a fleet. */
  bench?: string
}

interface Question extends Approval {
  claw: Claw
}

const pause = (ms: number) => sleep(ms, undefined, { signal: interrupted }).catch(() => {})

/** Stays attached to every process that has the bench open, as they come and go. */
class Approver {
  private readonly joined = new Map<string, Claw>()
  private isAttached?: boolean
  private polling: Promise<unknown> = Promise.resolve()

  constructor(private readonly flags: GlobalFlags) {}

  /** The questions that wait now. Attaching again each time also repairs a lost connection. */
  poll(): Promise<Question[]> {
    // One at a time, or a new process would be joined twice.
    const questions = this.polling.then(() => this.attachToAll())
    this.polling = questions.catch(() => {})
    return questions
  }

  async close(): Promise<void> {
    await this.polling
    await Promise.all([...this.joined.values()].map((claw) => claw.close()))
  }

  private async attachToAll(): Promise<Question[]> {
    const onFailure = (error: ClawError) => {
      // A server that has been reached once may be restarting.
      if (error.code !== 'disconnected' || this.isAttached === undefined) throw error
    }
    for await (const _ of joinAsOperator(this.flags, { joined: this.joined, onFailure }));
    const waiting = await Promise.all([...this.joined].map((entry) => this.attach(...entry)))
    const isAttached = this.joined.size > 0
    if (isAttached !== this.isAttached) note(isAttached ? ATTACHED : NO_BENCH)
    this.isAttached = isAttached
    return waiting.flat()
  }

  private async attach(address: string, claw: Claw): Promise<Question[]> {
    const options = { ...AS_OPERATOR, client: 'approve', quiet: true, signal: interrupted }
    const result = await claw.call('operator/attach_approver', {}, options)
    if (result.success) return (result.data.approvals as Approval[]).map((it) => ({ ...it, claw }))
    if (result.code !== 'disconnected' && result.code !== 'cancelled') {
      throw new ClawError(result.code, result.error)
    }
    this.joined.delete(address)
    await claw.close()
    return []
  }
}

async function ask(approver: Approver, question: Question, flags: GlobalFlags): Promise<void> {
  const { id, client, text, bench, claw } = question
  const asker = bench ? `${client}, on bench ${bench}` : client
  const over = new AbortController()
  const answer = askPerson(`${asker}: ${text}`, over.signal).finally(() => over.abort())
  let isWaiting = true
  try {
    while (isWaiting && (await Promise.race([answer, pause(POLL_MS)])) === undefined) {
      isWaiting = (await approver.poll()).some((each) => each.id === id && each.bench === bench)
    }
  } finally {
    over.abort()
  }
  const allow = await answer
  process.stdin.resume()
  if (interrupted.aborted) return
  if (!isWaiting) {
    note('That call is no longer waiting: it was cancelled, stopped or answered elsewhere.')
    return pause(AFTER_WITHDRAWAL_MS)
  }
  const result = await claw.call(
    'operator/answer',
    { id, allow, ...(bench && { bench }) },
    AS_OPERATOR,
  )
  if (result.success) report(result, flags)
  else warn(result.error)
}

/** A process that starts on this machine then takes no call until `approver` has attached. */
async function attachAtEachStart(approver: Approver, flags: GlobalFlags) {
  if (isRemote(flags) || process.platform === 'win32') return undefined
  const bench = locateBench(flags.config, await benchOptions(flags))
  return watchForServers(bench, () => approver.poll())
}

export function define(command: Command, flags: GlobalFlags): void {
  command.action(async () => {
    if (!canAsk()) throw new ClawError('invalid_argument', NO_TERMINAL)
    const approver = new Approver(flags)
    const endWatch = await attachAtEachStart(approver, flags)
    // Keys that are typed while no question shows are thrown away.
    process.stdin.resume()
    try {
      while (!interrupted.aborted) {
        const [question] = await approver.poll()
        await (question ? ask(approver, question, flags) : pause(POLL_MS))
      }
    } finally {
      endWatch?.()
      await approver.close()
    }
  })
}
