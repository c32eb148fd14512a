import { once } from 'node:events'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { createPty } from '@claw/fixtures'
import { onTestFinished } from 'vitest'
import { modelNamed } from '../src/models.js'
import { SimulatedSupply } from '../src/simulator/instrument.js'

const KORAD_COMMAND = /\*IDN\?|STATUS\?|[VI](?:SET|OUT)1\?|[VI]SET1:[\d.]{5}|OUT[01]/g

/** A simulated supply on a loopback port, or a Korad on a pty. A test may replace `answer`. */
export async function plugIn(model: string) {
  const supply = new SimulatedSupply(modelNamed(model))
  const bench = {
    supply,
    panel: supply.panel,
    lines: [],
    port: '',
    answer: (l) => supply.receive(l),
  }
  const run = async (line, write) => {
    bench.lines.push(line)
    const reply = await bench.answer(line)
    if (reply) write(Buffer.from(reply, 'latin1'))
  }
  let work = Promise.resolve()
  const enqueue = (line, write) => {
    work = work.then(() => run(line, write))
  }

  if (!supply.terminator) {
    const pty = createPty()
    pty.onData((bytes) => {
      for (const line of String(bytes).match(KORAD_COMMAND) ?? []) enqueue(line, pty.write)
    })
    onTestFinished(pty.close)
    return Object.assign(bench, { port: pty.path })
  }

  const sockets = []
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket)
    createInterface(socket)
      .on('line', (line) => enqueue(line, (bytes) => socket.write(bytes)))
      .on('error', () => {})
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  return Object.assign(bench, { port: `tcp://127.0.0.1:${server.address().port}` })
}
