import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { goTo, openTab, press, region, shows, startUi } from './browser.js'
import { examine } from './examine.js'

test("the simulator's steps work, also in a browser whose clock is a day ahead", async () => {
  const page = await openTab((await startUi('--sim --port 0', { cwd: createFolder() })).url)
  await page.clock.setSystemTime(Date.now() + 86_400_000)
  await page.reload()
  const card = region(page, 'sim0')
  await shows(card, 'not opened')
  await examine(page, 'first-visit')

  await press(page, 'Look around')
  await shows(card, /22\.5 °C.*21\.5 °C.*1\.65 V.*LED LOW.*BUTTON HIGH.*0x76 bme280/)
  await shows(card, /BUTTON HIGH (just now|\d+ s ago)/)
  await press(page, 'Light the LED')
  await press(page.getByRole('dialog'), 'Write')
  await shows(card, 'LED HIGH held')
  await examine(page, 'simulator')
  await press(page, 'Stop')
  await expect.poll(() => card.innerText()).not.toMatch(/LED\s+HIGH/)
  await press(page, 'Resume')

  await press(page, 'Plot the air sensor')
  await shows(region(page, 'bme280 at 0x76'), /live.*22\.5 °C.*Pa.*45 %/)
  await goTo(page, 'Bench')
  await press(page, 'Hide these steps')
  await page.reload()
  await card.waitFor()
  expect(await region(page, 'Try the simulator').count()).toBe(0)
})

test('a bench with no devices says what to do, on every screen', async () => {
  const cwd = createFolder({ 'claw.toml': 'plugins = []' })
  const page = await openTab((await startUi('', { cwd })).url)
  await shows(page.getByRole('main'), /There are no devices.*claw init.*claw ui --sim/)
  await examine(page, 'empty')
  await goTo(page, 'Console')
  await shows(page.getByRole('main'), 'no serial port')
  await goTo(page, 'Plots and jobs')
  await shows(page.getByRole('main'), 'Nothing is being watched')
})
