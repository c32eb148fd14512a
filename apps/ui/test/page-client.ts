import { once } from 'node:events'
import { onTestFinished } from 'vitest'
import { WebSocket } from 'ws'

/** Talks to the server as the page does, and keeps what it is told. */
export async function connectPage(url, { token = '', bench = undefined, acks = true } = {}) {
  const { host, hash } = new URL(url)
  const socket = new WebSocket(`ws://${host}/socket`, { origin: `http://${host}` })
  onTestFinished(() => socket.terminate())
  const send = (message) => socket.send(JSON.stringify(message))
  const waiting = new Map()
  const page = {
    socket,
    send,
    messages: [],
    state: {},
    entries: new Map(),
    closed: once(socket, 'close').then(([code]) => code),
    request: (message) =>
      new Promise((resolve) => {
        waiting.set(waiting.size, resolve)
        send({ ...message, id: waiting.size - 1 })
      }),
    call: (tool, args = {}) => page.request({ type: 'call', tool, args }),
  }
  socket.on('message', (data) => {
    const message = JSON.parse(String(data))
    if (message.type !== 'beat') page.messages.push(message)
    if (message.type === 'result') waiting.get(message.id)(message.result)
    if (message.type !== 'update') return
    Object.assign(page.state, message.state)
    for (const entry of message.entries) page.entries.set(entry.id, entry)
    if (acks) send({ type: 'ack' })
  })
  await once(socket, 'open')
  if (token !== null) send({ type: 'hello', token: token || hash.replace('#token=', ''), bench })
  return page
}
