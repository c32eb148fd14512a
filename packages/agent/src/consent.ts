import { type CallOptions, type Claw, printable, type ToolResult } from '@claw/core'

export interface Consent {
  /** Puts a write to a person, with its device and exact bytes. It runs at most once a call. */
  approve?(question: string): Promise<boolean>
  /** The person has confirmed every write in advance. A policy of `ask` still goes to `approve`. */
  confirm?: boolean
}

const NOBODY = 'This write needs approval, and there is nobody to ask. It was not made.'
const DECLINED = 'The person who was asked did not allow this write.'

const denial = (error: string): ToolResult => ({
  success: false,
  output: '',
  error,
  code: 'denied',
  data: {},
})

/** A model's call. Its own `confirm` is thrown away: only a person confirms a write. */
export async function callWithConsent(
  claw: Claw,
  tool: string,
  { confirm: _, ...args }: Record<string, unknown>,
  { approve, confirm, ...options }: Consent & Pick<CallOptions, 'client' | 'signal'>,
): Promise<ToolResult> {
  // The one answer stands both for `confirm` and for a policy of `ask`.
  let answer: Promise<boolean> | undefined
  const askOnce = approve && ((question: string) => (answer ??= approve(question)))
  const call = (given: object) => claw.call(tool, given, { ...options, approve: askOnce })

  if (confirm) return call({ ...args, confirm: true })
  const result = await call(args)
  if (result.success || result.code !== 'confirmation_required') return result
  if (!askOnce) return denial(NOBODY)
  // A batch that learns only from the chip that it has to write gives no summary.
  const question = result.data.summary ?? `${tool} has to write: ${JSON.stringify(args)}`
  const allowed = (await askOnce(printable(String(question)))) === true
  return allowed ? call({ ...args, confirm: true }) : denial(DECLINED)
}
