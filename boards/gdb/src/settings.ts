import { arg, type Parsed } from '@claw/core'
import { ADDRESS_SPACE } from './memory.js'

export const SIMULATED = 'sim'

const NETWORK = /^(?:tcp:\/\/)?(\[[\da-f:]+\]|[\w.-]*):(\d{1,5})\/?$/i
const SERIAL_PORT = /^(?:[/\\]|COM\d+$|tty|cu\.)/i

/** Returns "sim", a serial port, or tcp://HOST:PORT. */
const server = arg.string().map((given, refuse) => {
  const text = given.trim()
  // As in GDB, a port alone is on this machine.
  const [, host, port] = NETWORK.exec(/^\d+$/.test(text) ? `:${text}` : text) ?? []
  if (Number(port) > 0 && Number(port) < 65_536) {
    return `tcp://${host?.toLowerCase() || '127.0.0.1'}:${Number(port)}`
  }
  if (text === SIMULATED || SERIAL_PORT.test(text)) return text
  return refuse('it must be HOST:PORT such as "127.0.0.1:3333", a serial port, or "sim".')
})

const path = () =>
  arg.string().map((text, refuse) => (text.trim() === '' ? refuse('it is empty.') : text))

export const settings = arg
  .object({
    server: server.optional(),
    baud_rate: arg.integer({ min: 1, max: 12_000_000 }).optional(),
    openocd: arg.list(path()).optional(),
    openocd_path: path().default('openocd'),
    elf: path().optional(),
    svd: path().optional(),
    rtt: arg
      .custom({}, (value) =>
        typeof value === 'boolean' ? value : arg.hex({ max: ADDRESS_SPACE - 1 }).parse(value),
      )
      .default(false),
    gdb: arg
      .custom({}, (value) => (typeof value === 'boolean' ? value : path().parse(value)))
      .default(true),
    safe_state: arg.choice(['running', 'halted']).default('running'),
    reset_command: arg.list(arg.string()).optional(),
    timeout_ms: arg.integer({ min: 1, max: 60_000 }).default(5000),
  })
  .map((entry, refuse) => {
    if (entry.server && entry.openocd) refuse('give "server" or "openocd", not both.')
    return entry.server || entry.openocd?.length ? entry : refuse('it needs "server" or "openocd".')
  })

export type Settings = Parsed<typeof settings>
