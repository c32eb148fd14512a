import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import querystring from 'node:querystring'
import { ClawError } from '@claw/core'
import { useAgent } from 'request-filtering-agent'
import { describeSize, MAX_BYTES } from './folder.js'

interface Request {
  /** Hosts that may have a private address, each with or without a port. */
  allowHosts: readonly string[]
  signal: AbortSignal
  progress(done: number, total?: number): void
  timeoutMs?: number
}

const TIMEOUT_MS = 120_000
const MOST_REDIRECTS = 10
const REDIRECTS = [301, 302, 303, 307, 308]
const HEADERS = { accept: 'application/pdf, */*', 'user-agent': 'claw-datasheet' }
/** A PDF's header may come after this many bytes of something else. */
const HEADER_BYTES = 1024
const BY_HAND = 'Save it with a browser, into the folder that list names.'

export function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  const what = base ? `${base.host} redirects to something that` : '"url"'
  throw new ClawError(
    base ? 'protocol' : 'invalid_argument',
    `${what} is not a web address. Give one that starts with https:// or http://.`,
  )
}

export const nameIn = ({ pathname }: URL) =>
  querystring.unescape(pathname.split('/').findLast(Boolean) ?? '')

/** The agent checks the address that each socket connects to, so a name cannot hide one. */
function get(url: URL, allowHosts: readonly string[], signal: AbortSignal) {
  const secure = url.protocol === 'https:'
  const spellings = [url.hostname, `${url.hostname}:${url.port || (secure ? 443 : 80)}`]
  const allowPrivateIPAddress = spellings.some((host) => allowHosts.includes(host))
  const agent = useAgent(url.href, { allowPrivateIPAddress })
  return new Promise<IncomingMessage>((resolve, reject) => {
    ;(secure ? https : http)
      .get(url, { agent, signal, headers: HEADERS }, resolve)
      .on('error', reject)
  })
}

async function readPdf(response: IncomingMessage, { host }: URL, progress: Request['progress']) {
  if (response.statusCode !== 200) {
    throw new ClawError(
      'protocol',
      `${host} answered with HTTP ${response.statusCode}. Check the address. ${BY_HAND}`,
    )
  }
  const checkSize = (bytes = 0) => {
    if (bytes <= MAX_BYTES) return
    throw new ClawError(
      'invalid_argument',
      `the file is over the limit of ${describeSize(MAX_BYTES)}.`,
    )
  }
  const total = Number(response.headers['content-length']) || undefined
  checkSize(total)
  const chunks: Buffer[] = []
  let received = 0
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk)
    received += chunk.length
    checkSize(received)
    progress(received, total)
  }
  const content = Buffer.concat(chunks)
  if (!content.subarray(0, HEADER_BYTES).includes('%PDF-')) {
    throw new ClawError(
      'protocol',
      `what ${host} sent is not a PDF. It may be a page that links to one. ${BY_HAND}`,
    )
  }
  if (!content.includes('%%EOF')) {
    throw new ClawError('protocol', `the PDF from ${host} is cut short. Try again.`)
  }
  return content
}

export async function download(start: URL, request: Request): Promise<Buffer> {
  const { allowHosts, progress, timeoutMs = TIMEOUT_MS } = request
  const deadline = AbortSignal.timeout(timeoutMs)
  const signal = AbortSignal.any([request.signal, deadline])
  let url = start
  try {
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await get(url, allowHosts, signal)
      try {
        const { statusCode = 0, headers } = response
        if (!REDIRECTS.includes(statusCode) || !headers.location)
          return await readPdf(response, url, progress)
        url = parseUrl(headers.location, url)
      } finally {
        response.destroy()
      }
    }
    throw new ClawError(
      'protocol',
      `${start.host} redirects more than ${MOST_REDIRECTS} times. ${BY_HAND}`,
    )
  } catch (error) {
    request.signal.throwIfAborted()
    if (deadline.aborted) {
      throw new ClawError(
        'timeout',
        `${url.host} did not send the file in ${timeoutMs / 1000} s. ${BY_HAND}`,
      )
    }
    throw error instanceof ClawError ? error : explain(error as NodeJS.ErrnoException, url)
  }
}

function explain({ message, code }: NodeJS.ErrnoException, { host }: URL): ClawError {
  // The agent's refusals have no code.
  if (!code && message.includes('is not allowed')) {
    return new ClawError(
      'denied',
      `${host} is not a public address. The operator can list it in allow_hosts, under [options."@claw/datasheet"].`,
    )
  }
  return new ClawError(
    'disconnected',
    `cannot fetch from ${host}: ${message || code}. Check the address and the network.`,
  )
}
