import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { json } from 'node:stream/consumers'
import { ClawError } from '@claw/core'
import { KEEP_ALIVE_MS, UPGRADE } from './remote/protocol.js'

const CONNECT_TIMEOUT_MS = 15_000

/** A server's address as a person gives it. The path may be left out. */
export function parseServerUrl(given: string | URL): URL {
  const text = String(given).trim()
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) {
    const message = `"${text}" is not a server's URL. Write it like http://pi.local:8931.`
    throw new ClawError('invalid_argument', message)
  }
  if (url.username || url.password) {
    throw new ClawError('invalid_argument', 'put the token in CLAW_TOKEN, not in the URL.')
  }
  if (url.pathname === '/') url.pathname = '/mcp'
  return url
}

/** Opens the connection that `acceptUpgrades` serves. */
export async function dialHttp(url: URL, token: string): Promise<Socket> {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'))
  const headers = { connection: 'Upgrade', upgrade: UPGRADE, authorization: `Bearer ${token}` }
  return new Promise((resolve, reject) => {
    const dialling = request(url, { headers, agent: false })
    const timeout = new Error(`no answer in ${CONNECT_TIMEOUT_MS / 1000} s`)
    const timer = setTimeout(() => dialling.destroy(timeout), CONNECT_TIMEOUT_MS)
    dialling
      .on('close', () => clearTimeout(timer))
      .on('upgrade', (_, socket, head) => {
        socket.on('error', () => {}).unshift(head)
        resolve(socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS).unref())
      })
      .on('response', async (response) => reject(await explainRefusal(url, response)))
      .on('error', ({ message, code }: NodeJS.ErrnoException) => {
        const fix = 'Check the URL, and that `claw serve --http` is running there.'
        const cause = `cannot connect to ${url} (${message || code}), and nothing was sent.`
        reject(new ClawError('disconnected', `${cause} ${fix}`))
      })
      .end()
  })
}

async function explainRefusal(url: URL, response: IncomingMessage): Promise<ClawError> {
  const { statusCode: status } = response
  const body = await json(response).catch(() => undefined)
  if (status === 401) {
    const fix = "Set CLAW_TOKEN or CLAW_OPERATOR_TOKEN to the server's."
    return new ClawError('permission', `${url} refused the token. ${fix}`)
  }
  const said = Object(body).error?.message
  if (said && (status === 403 || status === 404)) {
    return new ClawError(status === 403 ? 'permission' : 'invalid_argument', `${url}: ${said}`)
  }
  const fix =
    'Check that its claw is newer than 0.1.0, and that any proxy passes the Upgrade header.'
  return new ClawError('disconnected', `${url} answered with HTTP ${status}. ${fix}`)
}
