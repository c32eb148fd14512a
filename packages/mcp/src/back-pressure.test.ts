import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { bootSim } from '../test/bench.js'
import { join, serveSocket } from './index.js'

const REQUESTS = 2000
const ANSWER = { success: true, output: 'x'.repeat(10_000), data: {} }

const toLine = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`

test.each(['script', 'a-host'])(
  'the client "%s", which sends and never reads, is held back and loses nothing',
  { timeout: 90_000 },
  async (name) => {
    const { claw, identity, file, options } = await bootSim()
    let answered = 0
    async function call(tool) {
      if (tool === 'count') answered++
      return ANSWER
    }
    const server = await serveSocket({ ...claw, call }, identity)
    onTestFinished(server.close)
    const other = await join(file, options)
    onTestFinished(() => other.close())

    const socket = connect(server.path)
    onTestFinished(() => void socket.destroy())
    const clientInfo = { name, version: '1' }
    const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }
    socket.write(toLine({ id: 0, method: 'initialize', params: hello }))
    socket.write(toLine({ method: 'notifications/initialized' }))
    const params = { name: 'count', arguments: { padding: 'x'.repeat(1000) } }
    for (let id = 1; id <= REQUESTS; id++)
      socket.write(toLine({ id, method: 'tools/call', params }))

    // Another client is served meanwhile, and its calls give the server time to go on if it would.
    await expect.poll(() => answered, { timeout: 30_000 }).toBeGreaterThan(0)
    for (let before = -1; answered !== before; ) {
      before = answered
      for (let turn = 0; turn < 50; turn++)
        expect((await other.call('i2c_scan')).success).toBe(true)
    }
    expect(answered).toBeLessThan(REQUESTS / 2)

    let lines = 0
    for await (const _ of createInterface(socket)) if (++lines > REQUESTS) break
    expect([answered, lines]).toEqual([REQUESTS, REQUESTS + 1])
  },
)
