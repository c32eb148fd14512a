import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import chips from '@claw/chips'
import { boot, identifyBench, readAuditLog } from '@claw/runtime'
import { describe, expect, it, onTestFinished } from 'vitest'
import { GpioRecord } from '../../../boards/aardvark/src/gpio-record.js'
import { CELLS, createInterruptedFlash } from '../released/flash.js'
import { copyFixture, readFixture } from '../released/index.js'

async function openStored(config = join(copyFixture('bench'), 'claw.toml')) {
  const home = copyFixture('home')
  const options = { env: { CLAW_HOME: home }, install: import.meta.url, onWarning: expect.fail }
  const claw = await boot(config, options)
  onTestFinished(() => claw.close())
  const outcome = async (tool, args) => (await claw.call(tool, args)).code ?? 'ok'
  return { claw, home, outcome, identify: () => identifyBench(config, options) }
}

describe('what 0.1.0 stored', () => {
  it('a config keeps its pins, chips, switches, rules and agent', async () => {
    const { claw, outcome, identify } = await openStored()
    const write = { value: 'on', confirm: true }
    expect((await claw.call('gpio_write', { pin: 'pump', ...write })).data.value).toBe(0)
    expect((await claw.call('device_status')).data).toMatchObject({
      name: 'greenhouse',
      named_pins: { pump: { pin: 'GPIO7', active_low: true, safe: 1, max_on_ms: 600000 } },
      chips: ['cabinet (bme280) at 0x76', 'expander at 0x20'],
    })
    expect(await outcome('sensor_read', { name: 'cabinet' })).toBe('ok')
    expect(await outcome('adc_read', { pin: 'A0' })).toBe('unknown_tool')
    expect(await outcome('gpio_write', { pin: 5, ...write })).toBe('denied')
    expect(await outcome('pwm_set', { pin: 1, frequency_hz: 50, duty: 0, confirm: true })).toBe(
      'denied',
    )
    expect((await identify()).agent).toMatchObject({ model: 'local', max_steps: 5 })
  })

  it('policy.toml allows and denies the same calls', async () => {
    const { outcome } = await openStored()
    expect(await outcome('i2c_read', { addr: 0x50 })).toBe('denied')
    expect(await outcome('i2c_read', { addr: 0x68 })).toBe('ok')
    expect(await outcome('i2c_write', { addr: 0x68, data: '00', confirm: true })).toBe('denied')
    expect(await outcome('i2c_write', { addr: 0x48, data: '00', confirm: true })).toBe('ok')
  })

  it('an audit log is read whole, and new calls follow it', async () => {
    const { claw, home } = await openStored()
    await claw.call('gpio_read', { pin: 12 }, { client: 'today' })
    const entries = []
    for await (const entry of readAuditLog({ home })) entries.push(entry)
    const stored = readFixture('audit-entries.json')
    const ids = stored.map(({ id }) => id)
    expect(entries.filter(({ id }) => ids.includes(id))).toMatchObject(stored)
    expect(entries.filter(({ client }) => client === 'today')).toHaveLength(1)
  })

  it('a flash journal restores the sector of an interrupted write', async () => {
    const { flash, plugin } = createInterruptedFlash()
    const { outcome, home } = await openStored({ plugins: [plugin, chips] })
    const write = { chip: 'spi-nor', offset: 0x1234, data: '636c6177', confirm: true }
    expect(await outcome('memory_write', write)).toBe('ok')
    const expected = Buffer.from(CELLS).fill('claw', 0x1234, 0x1238)
    expect(Buffer.from(flash.peek(0, CELLS.length)).toString()).toBe(expected.toString())
    expect(readdirSync(join(home, 'journal'))).toEqual([])
  })

  it("the hardware folder keeps a datasheet, and an Aardvark's pins", async () => {
    const { claw, home } = await openStored()
    const page = await claw.call('datasheet', { action: 'read', name: 'part1', pages: '2' })
    expect(page.output).toContain('The configuration register is at 0x01.')
    const pins = { mode: 2, outputs: 3, levels: 1, pullups: 4 }
    expect(new GpioRecord(home, '2237-000001').read()).toEqual(pins)
  })
})
