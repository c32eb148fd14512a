// Joins the bench of its folder, takes all that a client can hold, says so, and waits to be killed.
import { join } from '@claw/mcp'
import { succeeded } from '../place.js'

const device = 'abandoned0'

const claw = await join()
if (!claw) throw new Error('no server holds the bench.')
succeeded(await claw.call('device_lock', { devices: [device] }))
succeeded(await claw.call('gpio_write', { device, pin: 22, value: 1, confirm: true }))
const calls = [{ tool: 'adc_read', args: { device, pin: 'A0' } }]
const { job } = succeeded(await claw.call('watch_start', { calls, every_ms: 10 }))
void claw.call('gpio_wait', { device, pin: 5, timeout_ms: 600_000 })
void claw.call('serial_read', { device, until: 'never', timeout_ms: 600_000 })
process.send?.(job)
for await (const _ of claw.events?.() ?? []);
