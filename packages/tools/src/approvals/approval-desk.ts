import { ClawError, type Host, limits, type Question } from '@claw/core'
import { shortId } from '../short-id.js'

type Approval = { id: string; text: string; client: string; user?: string; since: string }

/** `undefined` passes the question on to the caller's own person. */
type Answer = boolean | undefined | ClawError

/** The attached approvers, and the questions that wait for one of them. */
export class ApprovalDesk {
  readonly #approvers = new Set<AbortSignal>()
  readonly #waiting = new Map<string, { approval: Approval; settle(answer: Answer): void }>()

  constructor(private readonly host: Host) {}

  get waiting(): Approval[] {
    return [...this.#waiting.values()].map(({ approval }) => approval)
  }

  attach(left: AbortSignal): void {
    if (left.aborted || this.#approvers.has(left)) return
    this.#approvers.add(left)
    left.addEventListener('abort', this.#onLeft)
  }

  /** When the last approver goes, the questions pass on to their callers' own people. */
  detach(left: AbortSignal): void {
    left.removeEventListener('abort', this.#onLeft)
    if (!this.#approvers.delete(left) || this.#approvers.size > 0) return
    for (const { settle } of this.#waiting.values()) settle(undefined)
  }

  readonly #onLeft = ({ target }: Event) => this.detach(target as AbortSignal)

  async ask({ text, client, caller, signal }: Question): Promise<boolean | undefined> {
    if (this.#approvers.size === 0) return undefined
    signal.throwIfAborted()
    const id = shortId('ask', 6)
    const user = caller?.user === undefined ? {} : { user: caller.user }
    const approval = { id, text, client, ...user, since: new Date().toISOString() }
    const answer = await new Promise<Answer>((resolve) => {
      const settle = (given: Answer) => {
        clearTimeout(timer)
        signal.removeEventListener('abort', withdraw)
        this.#waiting.delete(id)
        const decided = given ? 'allowed' : 'denied'
        const state = typeof given === 'boolean' ? decided : 'withdrawn'
        this.host.emit('approval', { ...approval, state })
        resolve(given)
      }
      const withdraw = () => settle(ClawError.from(signal.reason))
      const expire = () => settle(new ClawError('denied', 'no approver answered in 10 minutes.'))
      const timer = setTimeout(expire, limits.waitMs)
      signal.addEventListener('abort', withdraw)
      this.#waiting.set(id, { approval, settle })
      this.host.emit('approval', { ...approval, state: 'waiting' })
    })
    if (answer instanceof ClawError) throw answer
    return answer
  }

  answer(id: string, allow: boolean): Approval {
    const waiting = this.#waiting.get(id)
    if (!waiting) {
      throw new ClawError(
        'invalid_argument',
        'that call is no longer waiting: it was answered, cancelled or stopped.',
      )
    }
    waiting.settle(allow)
    return waiting.approval
  }
}
