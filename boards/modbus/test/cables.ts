import { createPty } from '@claw/fixtures'
import { onTestFinished } from 'vitest'
import { listen } from '../../serial/test/tcp-server.js'
import { toFrame } from '../src/rtu-frame.js'
import { SimulatedBus } from '../src/simulator.js'

/**
 * A simulated bus on a pty (`rtu`) or a loopback port (`tcp`). A test may replace `answer`, which
 * is given the right reply and the request, and returns what is sent.
 */
export async function plugIn(framing: 'rtu' | 'tcp') {
  const bus = new SimulatedBus()
  const line = { bus, requests: [], answer: (reply, _request) => reply }
  const respond = async (request, reply, write) => {
    line.requests.push(request)
    const bytes = await line.answer(reply, request)
    if (bytes) write(bytes)
  }
  if (framing === 'rtu') {
    const pty = createPty()
    onTestFinished(pty.close)
    pty.onData((request) => {
      const reply = bus.receive(request[0], request.subarray(1, -2))
      respond(request, request[0] ? toFrame(request[0], reply) : Buffer.alloc(0), pty.write)
    })
    return Object.assign(line, { port: pty.path, pty })
  }
  const { url, sockets } = await listen((request, socket) => {
    const pdu = bus.receive(request[6], request.subarray(7))
    const reply = Buffer.of(...request.subarray(0, 5), pdu.length + 1, request[6], ...pdu)
    respond(request, reply, (bytes) => socket.write(bytes))
  })
  return Object.assign(line, { port: url, sockets })
}
