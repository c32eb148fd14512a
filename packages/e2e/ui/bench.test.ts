import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { goTo, press, region, shows } from './browser.js'
import { openGreenhouse } from './greenhouse.js'

const confirm = async (page, text) => {
  await shows(page.getByRole('dialog'), text)
  await press(page.getByRole('dialog'), 'Write')
}

test('pins, chips and sensors show what the agent and the person did', async () => {
  const { page, agent, controller } = await openGreenhouse()
  const card = region(page, 'controller')
  const pin = (name) => card.getByRole('listitem', { name })
  await agent.call('gpio_write', { pin: 'pump', value: 'on', confirm: true })
  await shows(pin('pump'), /active low LOW held/)
  await shows(card, /Held outputs.*pump low/)

  await pin('pump').getByRole('switch', { checked: true }).click()
  await press(page.getByRole('dialog'), 'Cancel')
  expect(controller.pins.state(7)).toBe('low')
  await pin('pump').getByRole('switch').click()
  await confirm(page, /pump.*high/)
  await pin('pump').getByRole('switch', { checked: false }).waitFor()
  expect(controller.pins.state(7)).toBe('high')

  await shows(pin('door'), 'not read')
  await press(card, 'Watch door')
  await shows(pin('door'), 'HIGH live')
  controller.pins.drive(12, 0)
  await shows(pin('door'), 'LOW live')
  expect(await pin('door').getByRole('switch').count()).toBe(0)
  // The watch cannot read while another call has the device.
  const busy = agent.call('batch', { steps: [{ tool: 'i2c_scan' }, { delay_ms: 4000 }] })
  await shows(pin('door'), /LOW \d+ s ago/)
  await busy
  await shows(pin('door'), 'LOW live')

  await agent.call('sensor_read', { addr: '0x76' })
  await shows(region(page, 'controller: air'), /22\.5 °C.*101,325.* Pa.*45 %/)
  await press(card, 'Scan')
  await card.getByRole('img', { name: 'with 4 chips' }).waitFor()
  await shows(card, /0x48 cabinet tmp102.*0x50.*0x68.*0x76 air bme280/)
})

test('a supply can be set, a Modbus point read, and a crashed target shows its fault', async () => {
  const { page, agent, claw } = await openGreenhouse()
  const dut = region(page, 'psu: dut')
  await dut.getByLabel('Voltage').fill('5')
  await press(dut, 'Set')
  await page
    .getByText(/max_volts/)
    .first()
    .waitFor()
  await press(page, 'Dismiss')
  await dut.getByLabel('Voltage').fill('3.3')
  await press(dut, 'Set')
  await confirm(page, '3.3 V')
  await shows(dut, 'Output off')
  await dut.getByRole('switch').click()
  await confirm(page, /dut.*on/)
  // The simulated load is 100 ohms.
  await shows(dut, /3\.3 V.*0\.033 A.*Output on/)
  await agent.call('device_stop', { device: 'psu' })
  await expect.poll(() => dut.innerText()).not.toMatch(/Output on|0\.033/)

  claw.twin('plc').set('flow', 12.5)
  await press(region(page, 'plc'), 'Open and read')
  await shows(region(page, 'plc: flow'), 'Value 12.5')

  const mcu = region(page, 'mcu')
  await press(mcu, 'Open and read')
  await shows(mcu, 'running')
  claw.twin('mcu').crash({ cfsr: 0x8200, address: 0xcccc0000 })
  await agent.call('debug_status')
  await shows(mcu, /Fault:.*Address 0xCCCC0000/)
})

test('a watch plots with its unit and threshold, survives a reload, and gives a CSV', async () => {
  const { page, controller } = await openGreenhouse()
  await goTo(page, 'Plots and jobs')
  await page.getByLabel('What to watch').selectOption('controller: cabinet')
  await page.getByLabel('How often').selectOption('every 250 ms')
  await press(page, 'Watch for an hour')
  const plot = region(page, 'cabinet')
  await plot.getByRole('img', { name: 'overheat: above 30' }).locator('canvas').waitFor()
  await shows(plot, '21.5 °C')
  controller.i2c.parts.get(0x48).temperatureC = 25
  await shows(plot, '25 °C')
  await page.reload()
  await shows(plot, 'min 21.5 · max 25')

  const download = page.waitForEvent('download')
  await press(plot, 'Download CSV')
  const csv = readFileSync(await (await download).path(), 'utf8')
  expect(csv).toMatch(/^time,temperature_c\n(\S+Z,21\.5\n)+(\S+Z,25\n)+$/)
  await press(plot, 'End watch')
  await shows(plot, 'ended')

  controller.i2c.parts.get(0x48).temperatureC = 35
  await shows(page.getByRole('banner'), /controller is stopped.*the interlock "overheat"/)
  await press(page, 'Resume')
  await page.getByText(/needs a good reading/).waitFor()
  controller.i2c.parts.get(0x48).temperatureC = 20
  await press(page, 'Resume')
  await page.getByText('is stopped').waitFor({ state: 'detached' })
})

test("an agent's job shows its progress, and can be cancelled", async () => {
  const { page, agent } = await openGreenhouse()
  await goTo(page, 'Plots and jobs')
  const steps = [{ tool: 'gpio_read', args: { pin: 'door' } }, { delay_ms: 100 }]
  const { text } = await agent.call('batch', { steps, repeat: 5000, background: true })
  const [job] = /job-\w+/.exec(text)
  const jobs = region(page, 'Jobs')
  await shows(jobs, /batch running.*test.*[1-9]\d* of 5,000/)
  await jobs.getByRole('progressbar').waitFor()
  await press(jobs, `Cancel ${job}`)
  await shows(jobs, 'batch cancelled')
  expect((await agent.call('job_status', { job })).text).toMatch('cancelled')
})

test('activity shows calls as they begin and end, with refusals, Commands and a filter', async () => {
  const { page, agent, controller } = await openGreenhouse()
  await goTo(page, 'Activity')
  const row = (text) => page.getByRole('listitem').filter({ hasText: text })
  const waiting = agent.call('gpio_wait', { pin: 'door', timeout_ms: 60_000 })
  await shows(row('gpio_wait'), /test#\d+ gpio_wait pin="door".*running/)
  await agent.call('i2c_write', { addr: '0x68', data: '00 01', confirm: true })
  await agent.call('i2c_read', { addr: '0x48', register: '0x00', len: 2 })
  controller.pins.drive(12, 0)
  await waiting
  await shows(row('gpio_wait'), /falling edge.*ok/)
  await row('i2c_read').locator('summary').click()
  await shows(row('i2c_read'), /Result 0x15 0x80 Commands controller i2c\.transfer addr=0x48/)

  await page.getByLabel('Show').selectOption('Refused')
  await shows(page.getByRole('listitem'), /i2c_write.*refused/)
  await page.getByLabel('Show').selectOption('Everything')
  await page.getByLabel('Filter').fill('DOOR test')
  await shows(page.getByRole('listitem'), 'gpio_wait')
})

test("any tool has a form, a plugin's too, and a write asks with its exact bytes", async () => {
  const { page, controller } = await openGreenhouse()
  await goTo(page, 'Tools')
  await page.getByRole('link', { name: 'label_make' }).click()
  const field = (name) => page.getByLabel(name, { exact: true })
  await shows(region(page, 'label_make'), 'Make a <b>label</b>.')
  await field('text').fill('007')
  await field('copies').fill('3')
  await field('bold').selectOption('false')
  await field('size').selectOption('12')
  await field('tags').fill('a, b\n2')
  await field('margins').fill('{top: 1}')
  await press(page, 'Run')
  await page.getByText('margins is not valid JSON').waitFor()
  await field('margins').fill('{"top": 1}')
  await press(page, 'Run')
  const sent = { text: '007', copies: 3, bold: false, size: 12, tags: ['a, b', '2'] }
  await shows(region(page, 'label_make'), JSON.stringify({ ...sent, margins: { top: 1 } }))

  await page.getByRole('link', { name: 'i2c_write' }).click()
  await field('addr').fill('0x50')
  await field('data').fill('00 10 C0 DE')
  await field('data').press('Enter')
  const { memory } = controller.i2c.parts.get(0x50)
  await page.getByRole('dialog').waitFor()
  expect(memory[0x10]).toBe(0xff)
  await confirm(page, 'at 0x50, write 0x00 0x10 0xC0 0xDE')
  await expect.poll(() => [...memory.slice(0x10, 0x12)]).toEqual([0xc0, 0xde])
})
