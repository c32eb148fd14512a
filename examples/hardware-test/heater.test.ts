import type { Tmp102, Twin } from '@claw/sim'
import { expect, test } from 'vitest'
import { isLocked, openBench } from './bench.js'

const HEATER_ON = { pin: 'heater', value: 'on', confirm: true } as const

test('the cabinet is at room temperature', async () => {
  const claw = await openBench()
  const reading = await claw.call('sensor_read', { name: 'cabinet' })
  if (!reading.success) throw new Error(reading.error)
  expect(reading.data.values.temperature_c).toBeGreaterThan(10)
  expect(reading.data.values.temperature_c).toBeLessThan(40)
})

test('a stop turns the heater off', async () => {
  const claw = await openBench()
  expect(await claw.call('gpio_write', HEATER_ON)).toMatchObject({ success: true })
  expect((await claw.call('gpio_read', { pin: 'heater' })).data.value).toBe(1)
  await claw.call('device_stop')
  expect((await claw.call('gpio_read', { pin: 'heater' })).data.value).toBe(0)
})

// Only a twin in this process can be overheated.
test.skipIf(isLocked)('the interlock turns the heater off above 60 °C', async () => {
  const claw = await openBench()
  const pico = claw.twin?.<Twin>('pico') ?? expect.unreachable()
  await claw.call('gpio_write', HEATER_ON)
  expect(pico.pins.state('heater')).toBe('high')

  pico.chip<Tmp102>('cabinet').temperatureC = 75
  await expect.poll(() => pico.pins.state('heater'), { timeout: 10_000 }).toBe('low')
  expect(await claw.call('gpio_write', HEATER_ON)).toMatchObject({ code: 'denied' })
})
