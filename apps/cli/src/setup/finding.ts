import { type ErrorCode, printable } from '@claw/core'
import { paint, type Style } from '../output.js'

/** One line of `claw doctor`. */
export interface Finding {
  status: 'ok' | 'hint' | 'problem'
  subject: string
  message: string
  code?: ErrorCode
  /** A command to run, unless the message has the fix. */
  mend?: string
}

const MARKS: Record<Finding['status'], [Style, string]> = {
  ok: ['green', '✓'],
  hint: ['yellow', '!'],
  problem: ['red', '✗'],
}

export function formatFinding({ status, subject, message, mend }: Finding): string {
  const line = `${paint(...MARKS[status])} ${paint('bold', printable(subject))}: ${printable(message)}`
  return mend ? `${line}\n    ${paint('cyan', printable(mend))}` : line
}
