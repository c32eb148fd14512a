import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { listen } from '../../../boards/serial/test/tcp-server.js'
import { startBareMcp, startServer } from './mcp-process.js'
import { bootConsole, createConsole } from './serial-bench.js'

const BUFFER_BYTES = 48
const size = fc.integer({ min: 1, max: 20 })
const step = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constantFrom('arrive', 'arrive', 'command'), size) },
  {
    weight: 4,
    arbitrary: fc.tuple(fc.constantFrom('read', 'batch', 'cancel', 'cancelBatch', 'discard'), size),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom('reconnect', 'release'), size) },
)

test('reads, cancels, batches and reconnections deliver each byte once, or count it as lost', async () => {
  // Each byte is its own cursor, so a result shows which bytes it holds.
  let sent = 0
  const next = (count) => Buffer.from(Array.from({ length: count }, () => sent++))
  const { url, sockets } = await listen(([count], socket) => socket.write(next(count)))
  const boards = serial.boards.map((board) => ({ ...board, discover: undefined }))

  async function run(steps) {
    sent = 0
    let connections = sockets.length
    const devices = [{ name: 'lan', board_type: 'serial', port: url, buffer_bytes: BUFFER_BYTES }]
    const claw = await boot({ plugins: [{ ...serial, boards }], peripherals: { devices } })
    const [delivered, total] = [[], { lost: 0 }]
    function take({ success, error, data }) {
      expect(success, error).toBe(true)
      delivered.push(...Buffer.from(data.hex ?? '', 'hex'))
      total.lost += data.lost ?? 0
    }
    const read = (len) => ({ tool: 'serial_read', args: { len, timeout_ms: 0 } })
    const end = async () =>
      (await claw.call('serial_read', { cursor: 'now', timeout_ms: 0 }, { client: 'probe' })).data
        .cursor
    async function reopen() {
      while ((await end()) === undefined || sockets.length === connections)
        await new Promise(setImmediate)
      connections = sockets.length
    }
    async function cancelled(tool, args, isDue) {
      const cancel = new AbortController()
      const result = claw.call(tool, args, { signal: cancel.signal })
      for (let turn = 0; turn < isDue; turn++) await new Promise(setImmediate)
      cancel.abort()
      expect((await result).code).toBe('cancelled')
    }
    const actions = {
      async arrive(count) {
        sockets.at(-1).write(next(count))
        while ((await end()) < sent) await new Promise(setImmediate)
      },
      command: async (len) =>
        take(
          await claw.call('serial_write', { data: [len], len, timeout_ms: 20_000, confirm: true }),
        ),
      read: async (len) => take(await claw.call('serial_read', read(len).args)),
      batch: async (len) =>
        (await claw.call('batch', { steps: [read(len), read(1)] })).data.results.forEach(take),
      cancel: (turns) => cancelled('serial_read', { len: 4096, timeout_ms: 60_000 }, turns),
      cancelBatch: (len) =>
        cancelled('batch', { steps: [read(len), { delay_ms: 60_000 }] }, 3 * len),
      async discard(len) {
        const discarded = new AbortController()
        await claw.call('serial_read', read(len).args, { discarded: discarded.signal })
        discarded.abort()
      },
      async reconnect() {
        sockets.at(-1).end()
        await reopen()
      },
      async release() {
        await claw.call('serial_control', { release: true, confirm: true })
        await reopen()
      },
    }
    try {
      await reopen()
      for (const [name, count] of steps) if (sent + count <= 256) await actions[name](count)
      await actions.read(4096)
    } finally {
      await claw.close()
    }
    expect(new Set(delivered).size).toBe(delivered.length)
    expect(delivered.length + total.lost).toBe(sent)
    const stillHeld = Array.from({ length: sent }, (_, at) => at).slice(-BUFFER_BYTES)
    expect(delivered).toEqual(expect.arrayContaining(stillHeld))
  }

  const steps = fc.array(step, { minLength: 10, maxLength: 40 })
  await fc.assert(fc.asyncProperty(steps, run), { seed: 15, numRuns: 30 })
}, 120_000)

test.each(['alone', 'joined to a server'])(
  'a cancel that crosses its answer makes the bytes unread again, with claw mcp %s',
  async (how) => {
    const { pty, cwd } = createConsole()
    if (how !== 'alone') await startServer('', { cwd })
    const mcp = await startBareMcp('mcp', { cwd })
    const read = (args) =>
      mcp.call({ name: 'serial_read', arguments: { device: 'console', ...args } })
    await read({ timeout_ms: 0 })
    await pty.write('panic\n')
    const { id, result } = await read({ until: '\n', timeout_ms: 20_000 })
    expect(JSON.stringify(result)).toContain('panic')
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } }
    mcp.child.stdin.write(`${JSON.stringify(cancel)}\n`)
    expect(JSON.stringify(await read({ timeout_ms: 0 }))).toContain('panic')
    expect(JSON.stringify(await read({ timeout_ms: 0 }))).not.toContain('panic')
  },
)

test('a connected client keeps its read position while 1,100 others come and go', async () => {
  const { read, arrive } = await bootConsole()
  const agent = { client: 'agent', caller: { id: 'agent', left: new AbortController().signal } }
  await arrive('login: ')
  await read({ until: 'login: ' }, agent)
  for (let n = 0; n < 1100; n++)
    await read({ timeout_ms: 0 }, { client: `script#${n}`, quiet: true })
  expect((await read({ timeout_ms: 0 }, agent)).data.text).toBe('')
})
