// Boards in the field keep the firmware that they were flashed with.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { SpiFlash, Tmp102 } from '@claw/sim'
import { expect, onTestFinished, test } from 'vitest'
import { startNucleo } from '../nucleo/index.js'
import { startPico } from '../pico/index.js'
import { readReleasedFile } from '../released/index.js'

async function connect(board_type: string, port: string, heater: string) {
  const pins = { heater: { pin: heater, safe: 'low' } }
  const devices = [{ board_type, port, pins, timeout_ms: 10_000 }]
  const claw = await boot({ peripherals: { devices } }, { install: import.meta.url })
  onTestFinished(() => claw.close())
  return async (tool: string, args = {}) => {
    const result = await claw.call(tool, args)
    expect(result.error, tool).toBeUndefined()
    return result.data
  }
}

const ON = { pin: 'heater', value: 'on', confirm: true }
const PWM = { frequency_hz: 1000, duty: 0.25, confirm: true }

test("today's host drives a Pico with the firmware of 0.1.0", async () => {
  const pico = startPico({
    files: { 'main.py': readReleasedFile('boards/pico/firmware/main.py').toString() },
    i2c: { 72: new Tmp102({ temperatureC: 25 }) },
    spi: new SpiFlash(),
  })
  onTestFinished(() => pico.close())
  const call = await connect('pico', pico.port, 'GP15')

  expect(await call('device_status')).toMatchObject({ healthy: true })
  await call('gpio_write', ON)
  expect(pico.chip.readPin(15)).toBe(1)
  pico.chip.drive(2, 1)
  expect(await call('gpio_read', { pin: 2, pull: 'down' })).toMatchObject({ value: 1 })
  pico.chip.volts.set(26, 1.5)
  expect((await call('adc_read', { pin: 26 })).volts).toBeCloseTo(1.5)
  expect((await call('pwm_set', { pin: 14, ...PWM })).duty).toBeCloseTo(0.25)
  expect(await call('i2c_scan')).toMatchObject({ addresses: [0x48] })
  expect(await call('i2c_read', { addr: 0x48, register: 0, len: 2 })).toMatchObject({ hex: '1900' })
  const id = await call('spi_transfer', { bytes: '9F', read_len: 3, confirm: true })
  expect(id.hex).toMatch(/ef4016$/)
  await call('device_stop')
  expect(pico.chip.readPin(15)).toBe(0)
})

test("today's host drives a Nucleo with the firmware of 0.1.0", async () => {
  const image = join(createFolder(), 'firmware.bin')
  writeFileSync(image, readReleasedFile('boards/nucleo-f401re/firmware/firmware.bin'))
  const nucleo = await startNucleo(image)
  onTestFinished(() => nucleo.close())
  const call = await connect('nucleo-f401re', nucleo.port, 'D7')

  expect(await call('device_status')).toMatchObject({ healthy: true })
  await call('gpio_write', ON)
  expect(await nucleo.level('PA8')).toBe(1)
  await nucleo.drive('PA6', 1)
  expect(await call('gpio_read', { pin: 12 })).toMatchObject({ value: 1 })
  await nucleo.apply(0, 1.5)
  expect((await call('adc_read', { pin: 'A0' })).volts).toBeCloseTo(1.5)
  expect((await call('pwm_set', { pin: 'D9', ...PWM })).duty).toBeCloseTo(0.25)
  await call('device_stop')
  expect(await nucleo.level('PA8')).toBe(0)
})
