import { chromiumOptions } from '@claw/fixtures'
import { chromium } from 'playwright-core'
import { afterAll, expect, onTestFinished } from 'vitest'
import { startClaw } from '../test/cli-process.js'

const browser = await chromium.launch(chromiumOptions())
afterAll(() => browser.close())

/** Starts the built `claw ui`. */
export async function startUi(flags, place) {
  const ui = startClaw(`ui --no-open --json ${flags || '--port 0'}`, place)
  await ui.shows('"url"')
  return { ...ui, url: /"url":\s*"(.*?)"/.exec(ui.screen())[1] }
}

/** A tab whose script errors, CSP violations and requests to other sites fail the test. */
export async function openTab(url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })
  context.setDefaultTimeout(30_000)
  const page = await context.newPage()
  const faults = []
  const requested = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text())
  })
  page.on('request', (request) => requested.push(request.url()))
  page.on('websocket', (socket) => requested.push(socket.url()))
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
    const { host, hash } = new URL(url)
    const secret = hash.replace('#token=', '')
    expect(requested.filter((each) => !each.includes(host) || each.includes(secret))).toEqual([])
  })
  await page.goto(url)
  return page
}

export const region = (within, name) => within.getByRole('region', { name, exact: true })
export const press = (within, name) => within.getByRole('button', { name, exact: true }).click()
export const goTo = (page, name) =>
  page.getByRole('navigation', { name: 'Screens' }).getByRole('link', { name }).click()

/** Waits until the element's text matches. */
export const shows = (locator, text) =>
  expect.poll(async () => (await locator.innerText()).replace(/\s+/g, ' ')).toMatch(text)

export const connectionOf = (page) => page.getByRole('status', { name: 'Connection' })
