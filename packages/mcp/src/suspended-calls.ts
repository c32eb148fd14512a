import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { type CallOptions, limits, type ToolResult } from '@claw/core'

const MAX_SUSPENDED = 256

/** What belongs to one request, of the two that a suspended call takes. */
type Leg = Pick<CallOptions, 'onProgress'> & { signal: AbortSignal }

export interface Question {
  question: string
  /** Names the suspended call. It cannot be guessed, and works once. */
  ticket: string
}

interface Suspended {
  request: unknown
  answer(yes: boolean): void
  follow(leg: Leg): Promise<ToolResult | Question>
}

const NOT_WAITING: ToolResult = {
  success: false,
  output: '',
  code: 'denied',
  error:
    'no call is waiting for this answer: it came late, twice or for another call. Make the call again.',
  data: {},
}

/**
 * From revision 2026-07-28 a server cannot ask during a request: it replies with its question, and
 * the client repeats the request with the answer. The call itself waits here in between, and is
 * never run again, so a yes can reach nothing but the call that asked.
 */
export class SuspendedCalls {
  private readonly waiting = new Map<string, Suspended>()

  /** Runs a call until it ends or asks. `request` is what the client must repeat. */
  start(
    request: unknown,
    first: Leg,
    call: (options: CallOptions) => Promise<ToolResult>,
  ): Promise<ToolResult | Question> {
    const controller = new AbortController()
    const cancel = () => controller.abort()
    let leg: Leg | undefined = first
    let pause: (question: Question) => void
    const asked = new Promise<Question>((resolve) => {
      pause = resolve
    })

    const follow = async (next: Leg, until: Promise<ToolResult | Question> = result) => {
      leg = next
      if (next.signal.aborted) cancel()
      next.signal.addEventListener('abort', cancel)
      const outcome = await until
      next.signal.removeEventListener('abort', cancel)
      leg = undefined
      return outcome
    }

    const result = call({
      signal: controller.signal,
      onProgress: (done, total) => leg?.onProgress?.(done, total),
      approve: (question) =>
        new Promise((answer) =>
          pause({ question, ticket: this.hold({ request, answer, follow }) }),
        ),
    })
    return follow(first, Promise.race([result, asked]))
  }

  async resume(ticket: string, request: unknown, leg: Leg, yes: boolean) {
    const call = this.waiting.get(ticket)
    const isSame = isDeepStrictEqual(call?.request, request)
    call?.answer(yes && isSame)
    return call && isSame ? call.follow(leg) : NOT_WAITING
  }

  refuseAll(): void {
    for (const call of this.waiting.values()) call.answer(false)
  }

  private hold(call: Suspended): string {
    if (this.waiting.size >= MAX_SUSPENDED) this.waiting.values().next().value?.answer(false)
    const ticket = randomUUID()
    const answer = (yes: boolean) => {
      clearTimeout(deadline)
      this.waiting.delete(ticket)
      call.answer(yes)
    }
    const deadline = setTimeout(answer, limits.waitMs, false).unref()
    this.waiting.set(ticket, { ...call, answer })
    return ticket
  }
}
