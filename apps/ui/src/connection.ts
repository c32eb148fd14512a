import type { WebSocket } from 'ws'
import { parseMessage } from './messages.js'
import { BEAT_MS, CLOSE, type ServerMessage, SILENCE_MS } from './protocol.js'
import type { Tab } from './tab.js'

export type Send = (message: ServerMessage) => void

/** Returns undefined if the token is wrong. */
type Admit = (hello: { token: string; bench?: string }, send: Send) => Tab | undefined

/** Serves one WebSocket. Until its first message has shown the token, it is told nothing. */
export function serveConnection(socket: WebSocket, admit: Admit): void {
  let tab: Tab | undefined
  const send: Send = (message) => socket.send(JSON.stringify(message))
  // A tab that has vanished must not stay the bench's approver.
  const silence = setTimeout(() => socket.terminate(), SILENCE_MS)
  const beat = setInterval(() => {
    if (!tab) return
    socket.ping()
    send({ type: 'beat', time: Date.now() })
  }, BEAT_MS)

  socket.on('pong', () => tab && silence.refresh())
  socket.on('message', (data) => {
    if (socket.readyState !== socket.OPEN) return
    const message = parseMessage(String(data))
    if (message?.type === 'hello' && !tab) {
      tab = admit(message, send)
      if (!tab) socket.close(CLOSE.wrongToken)
    } else if (message && message.type !== 'hello' && tab) void tab.receive(message)
    else socket.close(CLOSE.badMessage)
  })
  // An error is followed by `close`.
  socket.on('error', () => {})
  socket.on('close', () => {
    clearTimeout(silence)
    clearInterval(beat)
    tab?.close()
  })
}
