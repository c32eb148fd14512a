import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { openPage } from '../page.js'
import { createPlace, succeeded } from '../place.js'
import { startPty } from '../pty.js'
import { bound, compare, type Row } from '../row.js'
import { nowMs, percentile } from '../samples.js'

const SIM = 'plugins = ["@claw/sim", "@claw/chips"]\n'
const CHANGES = 60
/** A call is two events: its start and its end. */
const CALLS = 50_000
const CONSOLE_SECONDS = 20
const LONGEST_DELAY_MS = 200

/** Sets `shown` to a promise of the time at which the frame with the pin's new level is painted. */
const expectLevel = (level: string) => `void (globalThis.shown = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (document.querySelector('.pin .level')?.textContent !== '${level}') return
    observer.disconnect()
    requestAnimationFrame(() => setTimeout(() => resolve(Date.now())))
  })
  observer.observe(document.body, { subtree: true, childList: true, characterData: true })
}))`

const memoryRow = (measure: string, earlyMb: number, lateMb: number) =>
  compare(measure, { claw: [lateMb], baseline: [earlyMb] }, 'MB', { atMost: 1.25 })

export async function page(): Promise<Row[]> {
  const { claw, tab, firstScreen, close } = await openPage(createPlace(SIM))
  const bytes = firstScreen.reduce((sum, body) => sum + gzipSync(body).length, 0)
  const delays: number[] = []
  for (let count = 0; count < CHANGES; count++) {
    const value = count % 2 === 0 ? 'high' : 'low'
    await tab.evaluate(expectLevel(value))
    const start = Date.now()
    succeeded(await claw.call('gpio_write', { pin: 13, value, confirm: true }))
    delays.push((await tab.evaluate<number>('shown')) - start)
    await sleep(100)
  }
  await close()
  return [
    bound("The page's first screen, with its fonts, gzipped", bytes / 1000, 'KB', 250),
    bound("From another client's pin write to its paint, p95", percentile(delays, 0.95), 'ms', 100),
  ]
}

export async function pageEvents(): Promise<Row[]> {
  const opened = await openPage(createPlace(SIM))
  const { claw, tab } = opened
  await tab.getByRole('link', { name: 'Activity', exact: true }).click()
  await opened.trackDelay()
  /** Ends with a call that is easy to find, and waits until the page shows it. */
  async function flood(calls: number, lastPin: number): Promise<number> {
    for (let done = 0; done < calls; done += 10) {
      const burst = Array.from({ length: 10 }, () => claw.call('gpio_read', { pin: 12 }))
      for (const result of await Promise.all(burst)) succeeded(result)
    }
    succeeded(await claw.call('gpio_read', { pin: lastPin }))
    await tab.getByText(`Pin GPIO${lastPin} reads`).waitFor()
    return opened.memoryMb()
  }
  const early = await flood(CALLS * 0.2, 20)
  const late = await flood(CALLS * 0.8, 21)
  const delayMs = await opened.longestDelayMs()
  await opened.close()
  return [
    bound("The page's longest pause in 100,000 events", delayMs, 'ms', LONGEST_DELAY_MS),
    memoryRow("The page's memory after 100,000 events against 20,000", early, late),
  ]
}

export async function pageConsole(): Promise<Row[]> {
  const source = createServer().listen(0, '127.0.0.1')
  await once(source, 'listening')
  const connection = once(source, 'connection')
  const port = await startPty(`TCP:127.0.0.1:${(source.address() as AddressInfo).port}`)
  const [device] = (await connection) as [Socket]
  const opened = await openPage(
    createPlace(`[[peripherals.devices]]\nboard_type = "serial"\nport = "${port}"\n`),
  )
  const { claw, tab } = opened
  succeeded(await claw.call('serial_read', { timeout_ms: 0 }))
  await tab.getByRole('main').getByRole('link', { name: 'Console' }).click()
  await tab.getByRole('button', { name: 'Open the console' }).click()
  await tab.locator('.xterm-rows').waitFor()
  await opened.trackDelay()

  let lines = 0
  const line = () => `[${lines++}] sensor: 21.5 C, supply 3.30 V, link up`.padEnd(98)
  /** Sends 100 lines of 100 bytes every 10 ms, and waits until the page shows the last. */
  async function stream(seconds: number): Promise<number> {
    const start = nowMs()
    for (let tick = 0; tick < seconds * 100; tick++) {
      device.write(`${Array.from({ length: 100 }, line).join('\r\n')}\r\n`)
      await sleep(Math.max(0, start + (tick + 1) * 10 - nowMs()))
    }
    await tab.getByText(`[${lines - 1}]`).waitFor()
    return opened.memoryMb()
  }
  const early = await stream(CONSOLE_SECONDS * 0.2)
  const late = await stream(CONSOLE_SECONDS * 0.8)
  const delayMs = await opened.longestDelayMs()
  const [missed = '0'] = await tab.getByText(/bytes? missed/).allInnerTexts()
  await opened.close()
  device.destroy()
  source.close()
  return [
    bound("The page's longest pause with a 1 MB/s console", delayMs, 'ms', LONGEST_DELAY_MS),
    bound('What that console missed of 20 MB', Number(missed.replace(/\D/g, '')), 'bytes', 0),
    memoryRow("The page's memory after 20 MB against 4", early, late),
  ]
}
