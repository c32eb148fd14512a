import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { createRelayBench } from '../test/cli-process.js'
import { PUMP, startServer } from '../test/mcp-process.js'
import { connectionOf, goTo, openTab, press, region, shows, startUi } from './browser.js'
import { examine } from './examine.js'
import { connectAgent } from './greenhouse.js'

const PUMP_ON = ['gpio_write', { pin: 'pump', value: 'on', confirm: true }]

test('claw ui --sim serves the bench, asks for the token, and survives its own restart', async () => {
  const place = { cwd: createFolder() }
  const first = await startUi('--sim --port 0', place)
  const { origin, port } = new URL(first.url)
  const page = await openTab(`${origin}/#token=wrong-token`)
  await page.getByText('That token is wrong').waitFor()
  expect(await page.getByText('sim0').count()).toBe(0)
  await page.getByLabel('Address or token').fill(` ${first.url} `)
  await press(page, 'Open the bench')
  await shows(region(page, 'sim0'), 'not opened')
  expect(page.url()).toBe(`${origin}/`)

  const agent = await connectAgent(['--sim'], place)
  await agent.call('gpio_write', { pin: 13, value: 'high', confirm: true })
  await shows(region(page, 'sim0'), 'GPIO13 LED HIGH held')
  await page.reload()
  await shows(region(page, 'sim0'), 'GPIO13 LED HIGH held')

  first.child.kill('SIGTERM')
  expect(await first.status).toBe(0)
  await shows(page.getByRole('banner'), /Offline.*No connection to claw ui/)
  expect(await page.locator('[inert]').getByText('GPIO13').count()).toBeGreaterThan(0)
  await press(page, 'Stop')
  await page.getByText('The stop failed').waitFor()
  await examine(page, 'offline')

  await startUi(`--sim --port ${port}`, place)
  await shows(connectionOf(page), 'Live')
  await shows(region(page, 'sim0'), 'not opened')
  expect(await page.getByText(/GPIO13 high|is stopped/i).count()).toBe(0)
  expect(await page.locator('[inert]').count()).toBe(0)
})

test('beside a lone claw mcp, the page touches nothing, and Stop reaches every agent', async () => {
  const bench = createRelayBench(PUMP)
  const place = { cwd: bench.cwd }
  const idle = await connectAgent([], place)
  const page = await openTab((await startUi('', place)).url)
  await shows(region(page, 'relay0'), /not opened.*pump/)
  for (const name of ['Console', 'Plots and jobs', 'Activity', 'Tools']) await goTo(page, name)
  expect(bench.levels()).toEqual([])

  const other = await connectAgent([], place)
  await other.call(...PUMP_ON)
  expect(bench.levels().at(-1)).toBe('high')
  await press(page, 'Stop')
  await expect
    .poll(() => bench.levels().filter((level) => level === 'low').length)
    .toBeGreaterThan(2)
  expect((await idle.call(...PUMP_ON)).text).toMatch('latched')
  await press(page, 'Resume')

  // The page's bench goes, so it follows the one that is left.
  await idle.close()
  await goTo(page, 'Activity')
  await shows(page.getByRole('main'), /gpio_write pin="pump"[^\n]*set high/)
})

test('after claw serve restarts, the page catches up and takes approvals again', async () => {
  const bench = createRelayBench(`${PUMP}[[policy.rules]]\naccess = "ask"\n`)
  const place = { cwd: bench.cwd }
  const server = await startServer('--http 0', place)
  const { url } = await startUi('', place)
  expect(url).not.toContain(readFileSync(join(process.env.CLAW_HOME, 'token'), 'utf8').trim())
  const page = await openTab(url)
  await shows(connectionOf(page), 'Live')

  server.child.kill('SIGKILL')
  await shows(page.getByRole('banner'), /Offline.*No connection to the bench/)
  await startServer('', place)
  await shows(connectionOf(page), 'Live')
  const asked = (await connectAgent([], place)).call(...PUMP_ON)
  await press(page, 'Allow')
  expect((await asked).ok).toBe(true)
  await shows(region(page, 'relay0'), 'HIGH held')
})

test('a console shows what a restarted bench received before the page was back', async () => {
  const place = { cwd: createFolder() }
  const chat = async (text) => {
    const agent = await connectAgent(['--sim'], place)
    await agent.call('serial_write', { text, newline: 'cr', idle_ms: 50, confirm: true })
  }
  const first = await startUi('--sim --port 0', place)
  const page = await openTab(first.url)
  await goTo(page, 'Console')
  await press(page, 'Open the console')
  await chat('HELP')
  const screen = page.locator('.xterm-rows')
  await shows(screen, 'OK')
  first.child.kill('SIGTERM')
  await first.status

  await startServer('--sim', place)
  await chat('nonsense')
  await startUi(`--sim --port ${new URL(first.url).port}`, place)
  await shows(screen, /OK.*ERROR/)
})
