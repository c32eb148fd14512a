import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { CLAW, createFolder } from '@claw/fixtures'
import { Client } from '@modelcontextprotocol/client'
import { afterAll, beforeAll } from 'vitest'
import { bootGuest, type GuestProcess } from './guest.js'
import { mcpTransport } from './mcp-transport.js'

interface Place {
  /** A folder of the guest, from `rig.folder`. By default an empty one. */
  cwd?: string
  env?: Record<string, string>
}

type I2cSwitch = 'like_pi' | 'no_quick_write' | 'eeprom_write_cycle' | 'sda_stuck_low'

/** An emulated guest can take longer than the MCP client's own minute on a loaded machine. */
const PATIENCE = { timeout: 300_000 }

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

async function finish(child: GuestProcess, input?: string | Uint8Array) {
  child.stdin.end(input)
  const [status, stdout, stderr] = await Promise.all([
    child.exited,
    text(child.stdout),
    text(child.stderr),
  ])
  return { status, stdout, stderr }
}

/** Boots the rig before the tests of this file, with fresh chips, and powers it off after them. */
export function useRig() {
  const i2cLog = join(createFolder(), 'i2c.log')
  let guest: ReturnType<typeof bootGuest>

  beforeAll(async () => {
    guest = bootGuest(i2cLog)
    await sh('mkdir /run/empty; mount -t tracefs tracefs /sys/kernel/tracing')
  })
  afterAll(() => guest.halt())

  /** Starts a bash command. With `exec` in front, `kill` reaches the program itself. */
  function spawn(command: string, { cwd, env = {} }: Place = {}): GuestProcess {
    const variables = Object.entries({ CLAW_HOME: '/run/claw', ...env })
    const exports = variables.map(([name, value]) => `${name}=${quote(value)}`).join(' ')
    return guest.spawn(`set -e; export ${exports}; cd ${quote(cwd ?? '/')}; ${command}`)
  }

  /** Runs a bash command that must succeed, and returns its trimmed output. */
  async function sh(command: string, options: Place & { input?: string | Uint8Array } = {}) {
    const { status, stdout, stderr } = await finish(spawn(command, options), options.input)
    if (status !== 0) throw new Error(`${command} ended with ${status}:\n${stderr}${stdout}`)
    return stdout.trim()
  }

  const spawnClaw = (args: string[], place?: Place) =>
    spawn(`exec node ${[CLAW, ...args].map(quote).join(' ')}`, { cwd: '/run/empty', ...place })

  return {
    spawn,
    sh,
    spawnClaw,

    /** Runs the built `claw` to its end. */
    claw: (args: string[], place?: Place) => finish(spawnClaw(args, place)),

    /** Turns one of i2c-1's switches on or off. ../README.md says what each does. */
    setI2c: (name: I2cSwitch, isOn: boolean) =>
      sh(`echo ${Number(isOn)} >/sys/module/rig_buses/parameters/${name}`),

    /** Runs a node:test file in the guest, and returns how many tests passed. Any failure throws. */
    async nodeTest(file: string): Promise<number> {
      const report = await sh(`node --test-reporter=tap ${quote(file)}`)
      return Number(/^# pass (\d+)$/m.exec(report)?.[1])
    },

    /** A new folder of the guest that holds these files. */
    async folder(files: Record<string, string | Uint8Array> = {}): Promise<string> {
      const cwd = await sh('mktemp -d -p /run')
      for (const [name, input] of Object.entries(files)) {
        await sh(`cat >${quote(name)}`, { cwd, input })
      }
      return cwd
    },

    /** The official MCP client on the built `claw mcp`. Closing the client ends the server. */
    async mcp(place?: Place) {
      const server = spawnClaw(['mcp'], place)
      const client = new Client({ name: 'test', version: '1.0.0' })
      await client.connect(mcpTransport(server), PATIENCE)
      const call = (name: string, args: Record<string, unknown> = {}) =>
        client.callTool({ name, arguments: args }, PATIENCE)
      return { client, server, call }
    },

    /** The kernel's own trace of one subsystem while `act` ran: `['gpio_value: 1009 set 1']`. */
    async trace(subsystem: 'gpio' | 'spi', act: () => Promise<unknown>): Promise<string[]> {
      const cwd = '/sys/kernel/tracing'
      await sh(`echo >trace; echo '${subsystem}:*' >set_event`, { cwd })
      await act()
      const trace = await sh('echo >set_event; cat trace', { cwd })
      return trace.match(new RegExp(`${subsystem}_\\w+: .*`, 'g')) ?? []
    },

    /** What the chip models of i2c-1 saw while `act` ran, such as `['start 0x48', 'send 0x00']`. */
    async wire(act: () => Promise<unknown>): Promise<string[]> {
      const before = readFileSync(i2cLog).length
      await act()
      const log = readFileSync(i2cLog).subarray(before).toString()
      return Array.from(log.matchAll(/ (\w+)\(addr:(\w+)\)(?: data:(\w+))?/g), (match) => {
        const [, event, addr, data] = match
        // QEMU 7.2 calls the start of a read `start_async`.
        return `${event === 'start_async' ? 'start-read' : event} ${data ?? addr}`
      })
    },
  }
}
