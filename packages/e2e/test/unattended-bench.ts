import { createFolder } from '@claw/fixtures'
import { boot, readAuditLog } from '@claw/runtime'
import { expect, onTestFinished } from 'vitest'

export const confirm = true
export const CABINET = { tool: 'sensor_read', args: { name: 'cabinet' } }
export const heater = (value) => ({ pin: 'heater', value, confirm })

/** A heater on a Pico, and sensors and an EEPROM on an I2C bus. */
export const CONFIG = {
  plugins: ['@claw/linux-i2c'],
  peripherals: {
    devices: [
      {
        name: 'relays',
        board_type: 'pico',
        port: '/nonexistent/pico',
        pins: { heater: { pin: 'GP15', safe: 'off' } },
      },
      { name: 'console', board_type: 'serial', port: '/nonexistent/console' },
    ],
  },
  chips: [
    { name: 'cabinet', chip: 'tmp102', device: 'i2c1', addr: 0x48 },
    { name: 'far', chip: 'tmp102', device: 'i2c1', addr: 0x49, via: { addr: 0x70, channel: 2 } },
    { name: 'rom', chip: '24c256', device: 'i2c1', addr: 0x50, via: { addr: 0x70, channel: 1 } },
  ],
}

/** Boots the twin of `CONFIG`, with these keys added. */
export async function startTwin(config = {}, options = {}) {
  const { cwd = createFolder(), home = createFolder() } = options
  const claw = await boot(
    { ...CONFIG, ...config },
    { twin: true, cwd, env: { CLAW_HOME: home }, install: import.meta.url, ...options },
  )
  onTestFinished(() => claw.close())

  /** One connection. */
  function connect(client, operator = false) {
    const connection = new AbortController()
    const caller = { id: client, operator, left: connection.signal }
    const call = (tool, args?, more?) => claw.call(tool, args, { client, caller, ...more })
    return Object.assign(call, { leave: () => connection.abort() })
  }

  /** The first event of this type that passes the test, past ones included. */
  async function event(type, test = (_) => true) {
    for await (const each of claw.events({ after: 0, types: [type] })) if (test(each)) return each
  }

  async function log() {
    const entries = []
    for await (const entry of readAuditLog({ home: `${home}/twin` })) entries.push(entry)
    return entries
  }

  const [bus, relays] = [claw.twin('i2c1'), claw.twin('relays')]
  return {
    ...{ claw, cwd, home, connect, event, log, bus, relays },
    call: claw.call,
    operator: connect('operator', true),
    sensor: bus.chip('cabinet'),
    isHeating: () => relays.pins.state('heater') === 'high',
    ended: async (job) => (await claw.call('job_status', { job, wait_ms: 60_000 })).data,
  }
}

/** The `data` of a call that must succeed. */
export async function dataOf(calling) {
  const result = await calling
  expect(result.error).toBeUndefined()
  return result.data
}
