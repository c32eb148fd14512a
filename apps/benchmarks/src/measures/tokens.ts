import { randomBytes } from 'node:crypto'
import { boot } from '@claw/runtime'
import { createBench, Eeprom } from '@claw/sim'
import { connectHost } from '../host.js'
import { CLAW, createPlace, program, succeeded } from '../place.js'
import { bound, type Row } from '../row.js'

const READ_BYTES = 4000

async function listTools(args: string[]) {
  const { client } = await connectHost(args, createPlace())
  const list = await client.listTools()
  await client.close()
  return { count: list.tools.length, bytes: Buffer.byteLength(JSON.stringify(list)) }
}

async function toolLists(): Promise<Row[]> {
  const sim = await listTools([CLAW, 'mcp', '--sim'])
  const { count, bytes } = await listTools([program('every-tool-server')])
  return [
    bound(`\`tools/list\` for \`--sim\`, with ${sim.count} tools`, sim.bytes / 1000, 'KB', 20),
    bound(`\`tools/list\` with all ${count} tools`, bytes / count, 'bytes a tool', 1000),
  ]
}

/** The worst of the tools that can give that many bytes. */
async function charactersPerByte(): Promise<Row> {
  const bytes = randomBytes(READ_BYTES)
  const eeprom = new Eeprom({ chip: '24c32' })
  eeprom.memory.set(bytes)
  const spi = { transfer: (sent: Uint8Array) => bytes.subarray(0, sent.length) }
  const bench = createBench({ i2c: { 80: eeprom }, spi, uart: { receive() {} } })
  const claw = await boot(undefined, { ...createPlace(), only: [bench.plugin, '@claw/chips'] })
  succeeded(await claw.call('serial_read', { timeout_ms: 0 }))
  bench.uart?.send(bytes)
  const lengths = []
  for (const [tool, args] of Object.entries({
    i2c_read: { addr: 0x50, len: READ_BYTES },
    memory_read: { chip: '24c32', len: READ_BYTES, confirm: true },
    spi_transfer: { bytes: '00', read_len: READ_BYTES - 1, confirm: true },
    serial_read: { len: READ_BYTES },
  })) {
    const result = await claw.call<string>(tool, args)
    if (succeeded(result).hex !== bytes.toString('hex')) throw new Error(`${tool} read wrongly.`)
    lengths.push(result.output.length)
  }
  await claw.close()
  const worst = Math.max(...lengths) / READ_BYTES
  return bound('The text of a 4,000-byte binary read', worst, 'characters a byte', 3.3)
}

export const tokens = async (): Promise<Row[]> => [
  ...(await toolLists()),
  await charactersPerByte(),
]
