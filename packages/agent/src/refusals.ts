import type { ErrorCode } from '@claw/core'

type Diagnosis = [code: ErrorCode, advice: string]

const WRONG_KEY: Diagnosis = ['permission', 'Check the API key.']
const NO_CREDIT: Diagnosis = ['permission', 'The account is out of credit. Check its billing.']
const OVERLOADED: Diagnosis = [
  'busy',
  'The server is overloaded or still starting. Try again later.',
]
const FULL_CONTEXT: Diagnosis = [
  'protocol',
  "The conversation no longer fits the model's context. Ask for less, or use a larger context.",
]
const SERVER_FAULT: Diagnosis = [
  'protocol',
  'The server failed. Try again later, or check its log.',
]
const BAD_REQUEST: Diagnosis = ['protocol', 'Check that this model can call tools.']

/** Providers report these under statuses that mean other things too, most often 400. */
const BY_WORDING: [RegExp, Diagnosis][] = [
  [/context[ _](length|size|window)|prompt is too long|input token count/i, FULL_CONTEXT],
  [/insufficient_quota|credit balance/i, NO_CREDIT],
  [/API key not valid/i, WRONG_KEY],
]

const BY_STATUS: Record<number, Diagnosis> = {
  200: ['protocol', 'That is not a chat completion: check the base URL.'],
  401: WRONG_KEY,
  402: NO_CREDIT,
  403: WRONG_KEY,
  404: ['invalid_argument', "Check the model's name, and the base URL, which usually ends in /v1."],
  408: OVERLOADED,
  413: FULL_CONTEXT,
  429: ['busy', 'Try again later.'],
  502: OVERLOADED,
  503: OVERLOADED,
  504: OVERLOADED,
  529: OVERLOADED,
}

/** The likely cause of a response that is not a completion, and what to do about it. */
export function diagnose(status: number, body = ''): Diagnosis {
  const worded = status >= 400 ? BY_WORDING.find(([pattern]) => pattern.test(body)) : undefined
  return worded?.[1] ?? BY_STATUS[status] ?? (status >= 500 ? SERVER_FAULT : BAD_REQUEST)
}

/** The server's own message. Gemini wraps its error in a list, which the SDK does not read. */
export function readReason(body = ''): string | undefined {
  try {
    const message: unknown = [JSON.parse(body)].flat()[0].error.message
    return typeof message === 'string' ? message : undefined
  } catch {
    return undefined
  }
}
