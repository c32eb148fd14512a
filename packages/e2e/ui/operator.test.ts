import { expect, test } from 'vitest'
import { goTo, press, region, shows } from './browser.js'
import { openGreenhouse } from './greenhouse.js'

const turn = (pin, value) => ['gpio_write', { pin, value, confirm: true }]

test('Stop makes the bench safe and latches, from any screen, until Resume', async () => {
  const { page, agent, controller } = await openGreenhouse()
  await agent.call(...turn('pump', 'on'))
  expect(controller.pins.state(7)).toBe('low')
  await goTo(page, 'Tools')
  await press(page, 'Stop')
  await shows(page.getByRole('banner'), 'The bench is stopped')
  await expect.poll(() => controller.pins.state(7)).toBe('high')
  expect((await agent.call(...turn('pump', 'on'))).text).toMatch('latched')

  await page.reload()
  await press(page, 'Resume')
  await page.getByText('The bench is stopped').waitFor({ state: 'detached' })
  expect((await agent.call(...turn('pump', 'on'))).ok).toBe(true)

  // A question does not stand between a person and the stop, and the stop answers it with no.
  await goTo(page, 'Bench')
  await press(page, 'Turn on door')
  await press(page.getByRole('dialog'), 'Stop')
  await expect.poll(() => controller.pins.state(7)).toBe('high')
  expect(controller.pins.state(12)).toBe('input')
  await press(page, 'Resume')
})

test('an approval shows who asks and the exact level, and the answer decides', async () => {
  const { page, agent, controller } = await openGreenhouse()
  const approval = page.getByRole('region', { name: 'Approval for test' })
  const denied = agent.call(...turn('heater', 'on'))
  await shows(approval, /test#\d+ asks.*controller.*heater.*high/)
  await expect.poll(() => page.title()).toMatch('(1) Approval needed')
  await press(approval, 'Deny')
  expect((await denied).text).toMatch('the answer was no')
  expect(controller.pins.state(8)).toBe('low')
  await approval.waitFor({ state: 'detached' })

  const allowed = agent.call(...turn('heater', 'on'))
  await approval.getByRole('button', { name: 'Allow', disabled: false }).press('Enter')
  expect((await allowed).ok).toBe(true)
  expect(controller.pins.state(8)).toBe('high')
})

test('a lock shows its holder, applies to the page too, and can be broken', async () => {
  const { page, agent } = await openGreenhouse()
  await agent.call('device_lock', { devices: ['controller'] })
  const card = region(page, 'controller')
  await shows(card, 'Locked by test')
  await press(card, 'Read door')
  await page
    .getByText(/controller: locked by test/)
    .first()
    .waitFor()
  await press(card, 'Break lock')
  await press(page.getByRole('dialog'), 'Break the lock')
  await card.getByText('Locked by').waitFor({ state: 'detached' })
})

test('the keyboard alone stops and resumes, and Escape answers a question with no', async () => {
  const { page, controller } = await openGreenhouse()
  const tabTo = async (name) => {
    const control = page.getByRole('button', { name, exact: true })
    await control.waitFor()
    for (let presses = 0; presses < 40; presses++) {
      await page.keyboard.press('Tab')
      if (await control.evaluate((element) => element.matches(':focus-visible'))) return
    }
    throw new Error(`Tab does not reach ${name}.`)
  }
  for (const name of ['Stop', 'Resume', 'Turn on door']) {
    await tabTo(name)
    await page.keyboard.press('Enter')
  }
  await shows(page.getByRole('dialog'), 'door')
  await page.keyboard.press('Escape')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await press(page, 'Read door')
  await shows(page.getByRole('listitem', { name: 'door' }), 'HIGH')
  expect(controller.pins.state(12)).toBe('input')
})
