import { setImmediate as nextTurn } from 'node:timers/promises'
import { onTestFinished, vi } from 'vitest'
import { BENCHES } from './tool-example-benches.js'

type Args = Record<string, unknown>

interface Example {
  /** A function is given the data of the call in `after`. */
  args: Args | ((earlier: Args) => Args)
  bench?: keyof typeof BENCHES
  /** A call that comes first. */
  after?: [tool: string, args: Args]
  /** A call that is made while the example waits. */
  during?: [tool: string, args: Args]
}

const confirm = true
const thermometer = [{ tool: 'sensor_read', args: { addr: '0x76' } }]
const supplyOn = { channel: 'dut', volts: 3.3, amps: 0.2, output: 'on', confirm }
const setpoints = { table: 'holding', register: '0', values: ['215', '40'], confirm }

const EXAMPLES: Record<string, Example> = {
  aardvark_configure: { bench: 'aardvark', args: { i2c_khz: 400, pullups: true, confirm } },
  adc_read: { args: { pin: 'A0' } },
  batch: {
    args: {
      steps: [
        { tool: 'gpio_write', args: { pin: '22', value: 'high' } },
        { delay_ms: 10 },
        { tool: 'gpio_read', args: { pin: '23' } },
      ],
      confirm,
    },
  },
  clock_set: { args: { chip: 'ds3231', time: '2030-01-02T03:04:05', confirm } },
  datasheet: {
    bench: 'datasheet',
    args: { action: 'read', name: 'tmp102', query: 'configuration register' },
  },
  debug_flash: { bench: 'target', args: { file: 'app.elf', confirm } },
  debug_read: { bench: 'target', args: { at: '0x08000000', len: 8 } },
  debug_run: { bench: 'target', args: { action: 'reset', until: 'tick', confirm } },
  debug_status: { bench: 'crashedTarget', args: {} },
  debug_write: { bench: 'target', args: { at: 'ticks', data: '2A 00 00 00', confirm } },
  device_list: { args: {} },
  device_lock: { args: { devices: ['sim0'], ttl_ms: 600_000 } },
  device_status: { bench: 'supply', args: { device: 'psu' } },
  device_stop: { after: ['gpio_write', { pin: 'LED', value: 'high', confirm }], args: {} },
  device_unlock: { after: ['device_lock', {}], args: ({ lock }) => ({ lock }) },
  gpio_aardvark: { bench: 'aardvark', args: { direction: '0x20', value: '0x20', confirm } },
  gpio_read: { args: { pin: 'BUTTON' } },
  gpio_toggle: { args: { pin: 'LED', confirm } },
  gpio_wait: {
    during: ['gpio_toggle', { pin: '22', confirm }],
    args: { pin: '23', edge: 'rising', timeout_ms: 20_000 },
  },
  gpio_write: { args: { pin: 'LED', value: 'high', for_ms: 60_000, confirm } },
  i2c: { args: { action: 'read', bus: 'sim0', address: '0x48', register: '0x00', count: 2 } },
  i2c_identify: { args: { addr: '0x76' } },
  i2c_read: { args: { addr: '0x48', register: '0x00', len: 2 } },
  i2c_scan: { args: {} },
  i2c_write: { args: { addr: '0x76', register: '0xF2', data: '01', verify: true, confirm } },
  job_cancel: {
    after: [
      'watch_start',
      { calls: [{ tool: 'adc_read', args: { pin: 'A0' } }], every_ms: 600_000 },
    ],
    args: ({ job }) => ({ job }),
  },
  job_status: {
    after: ['memory_write', { chip: '24c32', data: 'DE AD', background: true, confirm }],
    args: ({ job }) => ({ job, wait_ms: 20_000 }),
  },
  memory_read: {
    after: ['memory_write', { chip: '24c32', data: '63 6C 61 77', confirm }],
    args: { chip: '24c32', len: 8 },
  },
  memory_write: { args: { chip: '24c32', offset: 16, data: 'DE AD BE EF', confirm } },
  modbus_read: {
    bench: 'modbus',
    after: ['modbus_write', setpoints],
    args: { table: 'holding', register: '0', len: 2, scale: 0.1 },
  },
  modbus_write: { bench: 'modbus', args: setpoints },
  nucleo_flash: { bench: 'nucleo', args: { file: 'app.bin', confirm } },
  pico_flash: { bench: 'pico', args: { confirm } },
  pwm_set: { args: { pin: '5', frequency_hz: 1000, duty: 0.25, confirm } },
  register_read: { bench: 'registers', args: { name: 'leds', registers: ['LS0'] } },
  register_write: {
    bench: 'registers',
    args: { name: 'leds', register: 'LS0', fields: 'LED1=pwm0', confirm },
  },
  sensor_read: { args: { addr: '0x76' } },
  serial: { args: { action: 'write', port: 'sim0', text: 'AT\r', confirm } },
  serial_control: { args: { reset: true, until: ['> '], timeout_ms: 20_000, confirm } },
  serial_read: {
    after: ['serial_write', { text: 'ATI', newline: 'cr', confirm }],
    args: { until: ['OK'], timeout_ms: 20_000 },
  },
  serial_write: {
    args: { text: 'AT', newline: 'cr', until: ['OK', 'ERROR'], timeout_ms: 20_000, confirm },
  },
  spi: { args: { action: 'transfer', device: 'sim0', data: [0x9f, 0, 0, 0], confirm } },
  spi_transfer: { args: { bytes: '9F', read_len: 3, confirm } },
  supply_read: { bench: 'supply', after: ['supply_set', supplyOn], args: { channel: 'dut' } },
  supply_set: { bench: 'supply', args: supplyOn },
  watch_start: { args: { calls: thermometer, every_ms: 1000, file: 'climate.csv' } },
}

export const hasExample = (tool: string) => Object.hasOwn(EXAMPLES, tool)

/** Makes the tool's example call on a fresh bench. */
export async function runExample(tool: string) {
  if (!hasExample(tool)) throw new Error(`Add an example of ${tool} to tool-examples.ts.`)
  const { args: given, bench = 'sim', after, during } = EXAMPLES[tool]
  // The date stands still, so that results which hold one are the same each time.
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-02T03:04:05Z') })
  onTestFinished(() => void vi.useRealTimers())
  const { start, about } = BENCHES[bench]
  const claw = await start()
  async function call(name: string, args: Args) {
    const result = await claw.call(name, args)
    if (!result.success) throw new Error(`The example of ${tool} fails: ${result.error}`)
    return result
  }
  const earlier = after && (await call(...after))
  // A watch's result is the same each time only once it has its first reading.
  while (after?.[0] === 'watch_start') {
    const { values = {} } = (await call('job_status', { job: earlier.data.job })).data
    if (Object.keys(values).length > 0) break
    await nextTurn()
  }
  const args = typeof given === 'function' ? given(earlier.data) : given
  let ended = false
  const pending = call(tool, args).finally(() => {
    ended = true
  })
  // Nothing tells when a wait has begun, so the other call is repeated.
  while (during && !ended) await Promise.race([pending, call(...during).then(() => nextTurn())])
  const { output, data } = await pending
  await claw.close()
  return { about, after, during, args, output, data }
}

export type Ran = Awaited<ReturnType<typeof runExample>>
