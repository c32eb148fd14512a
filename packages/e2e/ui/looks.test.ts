import { test } from 'vitest'
import { goTo, press, region, shows } from './browser.js'
import { examine } from './examine.js'
import { openGreenhouse } from './greenhouse.js'

test('every screen fits both widths, and passes axe in both themes', {
  timeout: 300_000,
}, async () => {
  const { page, agent, claw, controller, pty } = await openGreenhouse()
  await agent.call('watch_start', {
    calls: [{ tool: 'sensor_read', args: { name: 'cabinet' } }],
    every_ms: 250,
  })
  const warming = setInterval(() => {
    const sensor = controller.i2c.parts.get(0x48)
    sensor.temperatureC += (28 - sensor.temperatureC) / 60
  }, 250)
  await agent.call('i2c_identify')
  await agent.call('debug_status')
  claw.twin('mcu').crash({ cfsr: 0x8200, address: 0xcccc0000 })
  await agent.call('debug_status')
  await agent.call('device_lock', { devices: ['mcu'] })
  await agent.call('supply_set', { channel: 'dut', volts: 3.3, output: 'on', confirm: true })
  await agent.call('sensor_read', { name: 'air' })
  await agent.call('i2c_read', { addr: '0x20' })
  await agent.call('i2c_write', { addr: '0x68', data: '00 01', confirm: true })
  await agent.call('gpio_read', { pin: 'door' })
  await agent.call('gpio_write', { pin: 'pump', value: 'on', confirm: true })
  const asked = agent.call('gpio_write', { pin: 'heater', value: 'on', confirm: true })
  await page.getByRole('button', { name: 'Allow', disabled: false }).waitFor()
  await examine(page, 'bench')
  await press(page, 'Deny')
  await asked

  await region(page, 'uart').getByRole('link', { name: 'Console' }).click()
  await press(page, 'Open the console')
  await agent.call('device_status', { device: 'uart' })
  await pty.write('\x1b[32mI (31) boot: ready\x1b[0m\r\n\x1b[33mW (88) wifi: no AP\x1b[0m\r\n> ')
  await shows(page.locator('.xterm-rows'), 'no AP')
  await examine(page, 'console')

  await agent.call('batch', { steps: [{ delay_ms: 100 }], repeat: 1000, background: true })
  await goTo(page, 'Plots and jobs')
  await region(page, 'cabinet').locator('canvas').waitFor()
  await examine(page, 'plots')
  clearInterval(warming)

  await goTo(page, 'Tools')
  await page.getByRole('link', { name: 'i2c_write' }).click()
  await page.getByLabel('addr', { exact: true }).fill('0x50')
  await page.getByLabel('data', { exact: true }).fill('00 10 C0 DE')
  await press(page, 'Run')
  await page.getByRole('dialog').waitFor()
  await examine(page, 'question')
  await press(page, 'Write')
  await page.getByRole('heading', { name: 'Result' }).waitFor()
  await examine(page, 'tools')

  await press(page, 'Stop')
  await goTo(page, 'Activity')
  await page.getByText('i2c_read', { exact: true }).click()
  await examine(page, 'activity')

  await page.goto(`${new URL(page.url()).origin}/#token=wrong`)
  await page.getByText('That token is wrong').waitFor()
  await examine(page, 'sign-in')
})
