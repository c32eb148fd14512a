import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { createFolder, createPty } from '@claw/fixtures'
import modbus from '@claw/modbus'
import { boot } from '@claw/runtime'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { modbusContract } from '../../../boards/modbus/test/contract.js'

const run = promisify(execFile)
const SERVERS = join(import.meta.dirname, 'modbus-servers')

const children = []
afterAll(() => {
  for (const child of children) child.kill()
})

/** Returns the first thing that it prints. */
async function startServer(program, argument) {
  const child = spawn(program, [argument], { stdio: ['ignore', 'pipe', 'inherit'] })
  children.push(child)
  return String(await once(child.stdout, 'data')).trim()
}

/** The server, claw and mbpoll each have a pty of their own on one bus. */
async function startLibmodbus() {
  const program = join(createFolder(), 'server')
  await run('gcc-12', [join(SERVERS, 'rtu.c'), '-o', program, '-lmodbus'])
  const [server, ...clients] = [createPty(), createPty(), createPty()]
  let asking
  server.onData((bytes) => asking.write(bytes))
  for (const client of clients) {
    client.onData((bytes) => {
      asking = client
      server.write(bytes)
    })
  }
  await startServer(program, server.path)
  return {
    port: clients[0].path,
    mbpoll: ['-m', 'rtu', '-b', '115200', '-P', 'none', clients[1].path],
  }
}

async function startPymodbus() {
  const port = await startServer('/usr/bin/python3', join(SERVERS, 'tcp.py'))
  return { port: `tcp://127.0.0.1:${port}`, mbpoll: ['-m', 'tcp', '-p', port, '127.0.0.1'] }
}

/** mbpoll has no unsigned 32-bit type and writes no negative 16-bit one, so some differ in sign. */
const TYPES = [
  { type: 'u16', flag: '4', values: [1, 65534] },
  { type: 'i16', flag: '4', values: [258, -2], theirs: [258, 65534] },
  { type: 'u32', flag: '4:int', values: [66051, 4294901758], theirs: [66051, -65538] },
  { type: 'i32', flag: '4:int', values: [66051, -123456789] },
  { type: 'f32', flag: '4:float', values: [0.1, -1234.56] },
].flatMap((each) => ['big', 'little'].map((word_order) => ({ ...each, word_order })))

describe.each([
  ["libmodbus's RTU server", startLibmodbus],
  ["pymodbus's TCP server", startPymodbus],
])('%s', (_, startIt) => {
  let server
  beforeAll(async () => {
    server = await startIt()
  })
  const entry = () => ({ port: server.port, baud_rate: 115_200, timeout_ms: 10_000 })

  async function start() {
    const devices = [{ board_type: 'modbus', ...entry() }]
    const claw = await boot({ plugins: [modbus], peripherals: { devices } })
    onTestFinished(() => claw.close())
    return {
      read: (args) => claw.call('modbus_read', args),
      write: (args) => claw.call('modbus_write', { ...args, confirm: true }),
    }
  }

  /** Its `-r` counts from 1, as manuals do. */
  async function mbpoll(flags, values = []) {
    const { stdout } = await run(
      'mbpoll',
      ['-1', '-o', '10', ...flags, ...server.mbpoll, '--', ...values].map(String),
    )
    return [...stdout.matchAll(/^\[\d+\]:\s+(\S+)/gm)].map((match) => Number(match[1]))
  }

  const [board] = modbus.boards
  modbusContract(test, {
    peripheral: () => board.create({ name: 'plc', settings: board.settings.parse(entry()) }),
    inputs: { input: [0x1234, 0xfffe], discrete: [0, 1] },
  })

  test.each(TYPES)('mbpoll agrees on $type, $word_order', async (each) => {
    const { type, word_order, flag, values, theirs = values } = each
    const { read, write } = await start()
    const flags = ['-t', flag, ...(word_order === 'big' ? ['-B'] : [])]
    await write({ register: 500, values: Array(20).fill(0) })
    await write({ register: 40501, type, word_order, values })
    expect(await mbpoll([...flags, '-r', 501, '-c', 2])).toEqual(theirs)
    await mbpoll([...flags, '-r', 511], theirs)
    expect((await read({ register: 510, type, word_order, len: 2 })).data.values).toEqual(values)
  })

  test('mbpoll agrees on coils', async () => {
    const { read, write } = await start()
    const values = [1, 1, 0, 1, 0, 0, 0, 0, 1, 0]
    await write({ table: 'coil', register: 1980, values })
    expect(await mbpoll(['-t', 0, '-r', 1981, '-c', 10])).toEqual(values)
    await mbpoll(['-t', 0, '-r', 1991], values)
    expect((await read({ register: '01991', len: 10 })).data.values).toEqual(values)
  })

  test('a long read is split, and a missing address is explained', async () => {
    const { read, write } = await start()
    await write({ register: 1299, values: 77 })
    expect((await read({ register: 1000, len: 300 })).data.values.indexOf(77)).toBe(299)
    const { error } = await read({ table: 'holding', register: 40001 })
    expect(error).toMatch(/illegal data address.*means holding register 0/)
  })
})
