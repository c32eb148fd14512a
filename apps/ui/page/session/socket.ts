import type { ToolResult } from '@claw/core'
import { batch, signal } from '@preact/signals'
import { NO_STATE } from '../../src/bench-state.js'
import {
  CLOSE,
  type PageMessage,
  type Request,
  type ServerMessage,
  SILENCE_MS,
} from '../../src/protocol.js'
import { setClock } from './clock.js'
import { applyUpdate, bench, connection, server } from './state.js'

const RETRY_MS = 1000

/** In a fleet, the bench that this tab shows. */
export const chosenBench = signal(sessionStorage.getItem('bench') ?? undefined)
export const tokenWasWrong = signal(false)

const waiting = new Map<number, (result: ToolResult) => void>()
let socket: WebSocket | undefined
let timer: number | undefined
let lastId = 0

const send = (message: PageMessage) => socket?.send(JSON.stringify(message))

const disconnected = (error: string): ToolResult => ({
  success: false,
  code: 'disconnected',
  error,
  output: '',
  data: {},
})

function after(ms: number, action: () => void): void {
  clearTimeout(timer)
  timer = window.setTimeout(action, ms)
}

function hangUp(state: typeof connection.value): void {
  clearTimeout(timer)
  if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null }).close()
  socket = undefined
  connection.value = state
  const error = 'The connection was lost before the answer came, so the call may have run.'
  for (const settle of waiting.values()) settle(disconnected(error))
  if (state === 'lost') after(RETRY_MS, connect)
}

function connect(): void {
  const token = sessionStorage.getItem('token')
  if (!token) {
    hangUp('locked')
    return
  }
  const giveUp = () => hangUp('lost')
  let isFirst = true
  after(SILENCE_MS, giveUp)
  socket = new WebSocket(new URL('socket', location.href.replace(/^http/, 'ws')))
  socket.onopen = () => send({ type: 'hello', token, bench: chosenBench.value })
  socket.onclose = ({ code }) => {
    tokenWasWrong.value = code === CLOSE.wrongToken
    hangUp(tokenWasWrong.value ? 'locked' : 'lost')
  }
  socket.onmessage = ({ data }) => {
    after(SILENCE_MS, giveUp)
    const message: ServerMessage = JSON.parse(data)
    if ('time' in message) setClock(message.time)
    if (message.type === 'result') waiting.get(message.id)?.(message.result)
    else if (message.type === 'welcome') {
      sessionStorage.setItem('token', message.token)
      batch(() => {
        // What the page has is from before, until the first update replaces it.
        bench.link.value = NO_STATE.link
        server.value = { title: message.title, fleet: message.fleet }
        connection.value = 'open'
      })
    } else if (message.type === 'update') {
      applyUpdate(message, isFirst)
      isFirst = false
      send({ type: 'ack' })
    }
  }
}

function connectAfresh(): void {
  hangUp('connecting')
  applyUpdate({ state: {}, entries: [], points: {} }, true)
  connect()
}

export function signIn(token: string): void {
  sessionStorage.setItem('token', token)
  connectAfresh()
}

export function chooseBench(name?: string): void {
  if (name === undefined) sessionStorage.removeItem('bench')
  else sessionStorage.setItem('bench', name)
  chosenBench.value = name
  connectAfresh()
}

/** The token in an address that `claw ui` printed. */
export const tokenIn = (address: string) =>
  new URLSearchParams(address.split('#')[1]).get('token') ?? undefined

/** Connects, and moves the token out of the address bar. */
export function start(): void {
  const takeToken = () => {
    const token = tokenIn(location.href)
    if (token === undefined) return false
    history.replaceState(null, '', location.pathname)
    signIn(token)
    return true
  }
  addEventListener('hashchange', takeToken)
  if (!takeToken()) connect()
}

/** Never rejects. Nothing is queued or sent again: a late write would be a surprise. */
export function request(message: Request, signal?: AbortSignal): Promise<ToolResult> {
  if (connection.peek() !== 'open') {
    return Promise.resolve(disconnected('The page is not connected, so nothing was sent.'))
  }
  const id = ++lastId
  const cancel = () => send({ type: 'cancel', id })
  signal?.addEventListener('abort', cancel)
  send({ ...message, id })
  return new Promise((resolve) => {
    waiting.set(id, (result) => {
      waiting.delete(id)
      signal?.removeEventListener('abort', cancel)
      resolve(result)
    })
  })
}
