import { ClawError, type ErrorCode, printable } from '@claw/core'

const EXCERPT_CHARACTERS = 60

/** A number in a request has at most nine digits. */
export const LARGEST_NUMBER = 999_999_999

/** The one reply that each request may get, besides ERR. */
const REPLIES = {
  PING: /^PONG$/,
  STATUS: /^STATUS(.*)$/,
  GPIO_WRITE: /^OK$/,
  GPIO_READ: /^VALUE ([01])$/,
  GPIO_PULL: /^OK$/,
  GPIO_RELEASE: /^OK$/,
  GPIO_EDGES: /^EDGES (\d+) (\d+) ([01])$/,
  ADC_READ: /^VALUE (-?\d+(?:\.\d+)?)$/,
  PWM_SET: /^PWM (\d+(?:\.\d+)?) (\d+)$/,
  I2C: /^DATA(?: ([\da-fA-F]+))?$/,
  SPI: /^DATA ([\da-fA-F]+) (\d+)$/,
  SAFE: /^OK$/,
  SAFE_CANCEL: /^OK$/,
}

export type Request = readonly [name: keyof typeof REPLIES, ...words: (string | number)[]]

const REASONS = new Map<string, { code: ErrorCode; changed?: false; fix?: string }>([
  ['unknown', { code: 'unsupported', changed: false, fix: 'It needs newer firmware.' }],
  ['syntax', { code: 'protocol', changed: false, fix: 'Check the cable and baud_rate.' }],
  ['pin', { code: 'invalid_argument', changed: false, fix: 'device_status lists its pins.' }],
  ['range', { code: 'invalid_argument', changed: false }],
  ['busy', { code: 'busy', changed: false }],
  ['nack', { code: 'no_ack' }],
  ['bus', { code: 'bus_fault', fix: 'Check the wiring and pull-ups, or cycle the power.' }],
  ['timeout', { code: 'timeout' }],
])

/** An error for a request that was never sent. */
export const refusal = (code: ErrorCode, message: string): ClawError =>
  new ClawError(code, message, { changed: false })

/** A line from or to a board, short and harmless enough for a message. */
export const excerpt = (line: string): string =>
  `"${printable(line.slice(0, EXCERPT_CHARACTERS))}${line.length > EXCERPT_CHARACTERS ? '…' : ''}"`

/** Whether a line answers some request. Any other is boot noise or debug output. */
export const isReply = (line: string): boolean =>
  /^(?:ERR|(?:OK|VALUE|EDGES|PWM|DATA)\b)/.test(line)

/** The values in a line, if it is the reply that this request should get. */
export const matchReply = ([name]: Request, line: string): string[] | undefined =>
  REPLIES[name].exec(line)?.slice(1)

/** The error for a reply that is not the one that the request should get. */
export function toFailure(request: Request, reply: string): ClawError {
  const [word, reason = ''] = reply.split(' ')
  const known = word === 'ERR' ? REASONS.get(reason) : undefined
  const message = `the firmware answered ${excerpt(request.join(' '))} with ${excerpt(reply)}.`
  return new ClawError(known?.code ?? 'protocol', [message, known?.fix].join(' ').trim(), {
    reply: printable(reply.slice(0, EXCERPT_CHARACTERS)),
    ...(known?.changed === false && { changed: false }),
  })
}
