import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { ClawError } from '@claw/core'
import { APICallError, RetryError, type wrapLanguageModel } from 'ai'
import { diagnose, readReason } from './refusals.js'

/** A server of OpenAI's chat completions. */
export interface Endpoint {
  /** What comes before `/chat/completions`. */
  baseUrl: string
  model: string
  /** Sent as a bearer token. */
  apiKey?: string
  /** Timeout for one model reply. By default five minutes, which is also `fetch`'s own limit. */
  timeoutMs?: number
}

const DEFAULT_TIMEOUT_MS = 300_000
const LONGEST_REASON = 500

function refuse(message: string): never {
  throw new ClawError('invalid_argument', message)
}

/** Takes the whole address of the completions too, since that is what people copy. */
function parseBaseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    refuse(`the base URL ${JSON.stringify(text)} must start with http:// or https://.`)
  }
  if (url.username || url.password) {
    refuse('the base URL holds a name or password. Remove it, and give an API key.')
  }
  url.pathname = url.pathname.replace(/\/chat\/completions\/?$/, '')
  return url
}

interface RemoteModel {
  model: ReturnType<typeof wrapLanguageModel>
  /** Returns the cause and the fix for whatever asking the model throws. */
  explain(thrown: unknown): ClawError
}

/** Checks the settings, and sends nothing yet. */
export function createModel({
  timeoutMs = DEFAULT_TIMEOUT_MS,
  ...endpoint
}: Endpoint): RemoteModel {
  const url = parseBaseUrl(endpoint.baseUrl)
  const baseURL = url.origin + url.pathname
  const apiKey = endpoint.apiKey?.trim() ?? ''
  // fetch would refuse it too, with the key in its message.
  if (/[^!-~]/.test(apiKey))
    refuse('the API key holds a space or a stray character. Copy it again.')

  const provider = createOpenAICompatible({
    // The SDK stores Gemini's thought signature under this name, and sends it back only from `google`.
    name: 'google',
    baseURL,
    apiKey,
    queryParams: Object.fromEntries(url.searchParams),
    // The SDK's own deadlines would also count the tools' time, and the person's.
    fetch(input, init) {
      const signals = [AbortSignal.timeout(timeoutMs), ...(init?.signal ? [init.signal] : [])]
      return fetch(input, { ...init, signal: AbortSignal.any(signals) })
    },
  })

  function explain(thrown: unknown): ClawError {
    const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown
    const { name, message } = Object(error) as Error
    if (name === 'TimeoutError') {
      const fix = 'Raise the timeout, or use a faster model.'
      return new ClawError('timeout', `${baseURL} gave no reply in ${timeoutMs} ms. ${fix}`)
    }
    const failed = APICallError.isInstance(error) ? error : undefined
    const told = readReason(failed?.responseBody) ?? String(message)
    const hidden = apiKey ? told.replaceAll(apiKey, '[key]') : told
    const reason = hidden.slice(0, LONGEST_REASON).replace(/\.?$/, '.')
    const status = failed?.statusCode
    if (status === undefined) {
      const fix = 'Check the base URL, and that its server runs.'
      return new ClawError('disconnected', `${baseURL} gave no completion: ${reason} ${fix}`)
    }
    const [code, advice] = diagnose(status, failed?.responseBody)
    return new ClawError(code, `${baseURL} answered ${status}: ${reason} ${advice}`)
  }

  return { model: provider(endpoint.model.trim()), explain }
}
