import { expect, test } from 'vitest'
import { goTo, press, region, shows } from './browser.js'
import { openGreenhouse } from './greenhouse.js'

async function openConsole() {
  const bench = await openGreenhouse()
  const { page, claw } = bench
  const stateOfPort = async () =>
    (await claw.call('device_list')).data.devices.find(({ name }) => name === 'uart').state
  await goTo(page, 'Console')
  await page.getByRole('link', { name: 'uart' }).click()
  expect(await stateOfPort()).toBe('ready')
  await press(page, 'Open the console')
  await expect.poll(stateOfPort).toBe('connected')
  return { ...bench, card: region(page, 'uart'), screen: page.locator('.xterm-rows') }
}

test("the console has scrollback and search, and takes none of the agent's bytes", async () => {
  const { page, agent, pty, screen } = await openConsole()
  const lines = Array.from({ length: 200 }, (_, index) => `line ${index}\r\n`).join('')
  // The last sequence asks a terminal where its cursor is.
  await pty.write(`first µ\r\n${lines}\x1b[32mlogin:\x1b[0m \x1b[6n`)
  await shows(screen, /line 199 login:\s*$/)
  const { text } = await agent.call('serial_read', { device: 'uart', until: 'login:' })
  expect(text).toMatch(/first µ.*line 199/s)

  await page.getByLabel('Search the console').fill('first')
  await press(page, 'Find earlier')
  await shows(screen, 'first µ')

  await page.getByLabel('Terminal input').pressSequentially('ignored')
  await page.getByRole('switch', { name: 'Allow typing' }).click()
  await page.getByText('Each key is written').waitFor()
  await page.getByLabel('Terminal input').pressSequentially('hunter2\n')
  await expect.poll(() => String(pty.received())).toBe('hunter2\r')
  await goTo(page, 'Activity')
  await shows(page.getByRole('main'), /serial_write device="uart" data="\[sensitive\]"/)
})

test('an unplug shows on the bench and in the console, and both recover', async () => {
  const { page, pty, card, screen } = await openConsole()
  pty.unplug()
  await shows(card, 'not receiving')
  await goTo(page, 'Bench')
  await shows(card, 'offline')
  pty.replug()
  await shows(card, 'connected')
  await card.getByRole('link', { name: 'Console' }).click()
  await pty.write('back again')
  await shows(screen, 'back again')
  await shows(card, 'listening')
})

test("markup in a device's or a model's text stays text", async () => {
  const { page, agent, pty, screen } = await openConsole()
  const markup = '<img src=x onerror=alert(1)><b id=injected>'
  await pty.write(`${markup}\r\n`)
  await shows(screen, markup)
  await agent.call('serial_read', { device: 'uart', until: '\n' })
  await agent.call('label_make', { text: `\u202e${markup}` })
  await goTo(page, 'Activity')
  const row = (text) => page.getByRole('listitem').filter({ hasText: text })
  await row('serial_read').locator('summary').click()
  await shows(row('serial_read').locator('.facts'), markup)
  await shows(row('label_make'), `\\u202e${markup}`)
  expect(await page.locator('img, #injected').count()).toBe(0)
})
