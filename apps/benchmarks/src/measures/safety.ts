import { setTimeout as sleep } from 'node:timers/promises'
import type { Claw } from '@claw/core'
import { program, succeeded } from '../place.js'
import { startPty } from '../pty.js'
import { bound, type Row } from '../row.js'
import { nowMs, percentile } from '../samples.js'
import { startServer } from '../server.js'

const SAMPLES = 300
const PULSE_MS = 20
const confirm = true

/** Up to a thousand partial matches are alive at each byte, and none ever completes. */
const WORST_PATTERN = '(?s)\\d.{0,1000}[#$] $'

const readRegister = { device: 'sim0', addr: '0x48', register: '0x00', len: 2 }
const step = { tool: 'i2c_read', args: readRegister }

/** What each of the eight clients calls, over and over. */
const WORK: [tool: string, args: object][] = [
  ['serial_read', { device: 'log', cursor: 0, until_regex: WORST_PATTERN, timeout_ms: 1000 }],
  ['i2c_read', readRegister],
  ['i2c_read', readRegister],
  ['i2c_scan', { device: 'sim0' }],
  ['batch', { steps: Array(32).fill(step) }],
  ['spi_transfer', { device: 'sim0', data: `03${'00'.repeat(4095)}`, confirm }],
  ['sensor_read', { device: 'sim0', addr: '0x76' }],
  ['serial_read', { device: 'log', timeout_ms: 0 }],
]

const config = (port: string) => `
plugins = ["@claw/sim", "@claw/chips", ${JSON.stringify(program('lamp-plugin'))}]

[[peripherals.devices]]
name = "lamp"
board_type = "lamp"
pins.bulb = { pin = "L", safe = "off" }

[[peripherals.devices]]
name = "log"
board_type = "serial"
port = ${JSON.stringify(port)}
`

async function keepBusy(claw: Claw, [tool, args]: (typeof WORK)[number], signal: AbortSignal) {
  while (!signal.aborted) {
    const result = await claw.call(tool, args, { signal })
    if (result.success || !['cancelled', 'timeout'].includes(result.code)) succeeded(result)
  }
}

async function untilOff(claw: Claw): Promise<{ onMs: number; offMs: number }> {
  for (;;) {
    const { onMs, offMs } = succeeded(await claw.call('lamp_times'))
    if (offMs) return { onMs: Number(onMs), offMs: Number(offMs) }
    await sleep(PULSE_MS)
  }
}

export async function safety(): Promise<Row[]> {
  const server = await startServer(config(await startPty('EXEC:seq inf')))
  const [operator, done] = [await server.join(), new AbortController()]
  const busy = WORK.map(async (work) => keepBusy(await server.join(), work, done.signal))
  const turnOn = async (more?: object) =>
    succeeded(
      await operator.call('gpio_write', { device: 'lamp', pin: 'L', value: 1, confirm, ...more }),
    )

  const [toSafe, lateness]: [number[], number[]] = [[], []]
  for (let count = 0; count < SAMPLES; count++) {
    await turnOn({ for_ms: PULSE_MS })
    const { onMs, offMs } = await untilOff(operator)
    lateness.push(offMs - onMs - PULSE_MS)

    await turnOn()
    const sentMs = nowMs()
    succeeded(await operator.call('device_stop'))
    toSafe.push((await untilOff(operator)).offMs - sentMs)
  }
  done.abort()
  await Promise.all(busy)
  await server.close()
  const row = (measure: string, samples: number[]) =>
    bound(`${measure}, p99, beside eight busy clients`, percentile(samples, 0.99), 'ms', 50)
  return [row('From a stop to a safe pin', toSafe), row("A timer's lateness", lateness)]
}
