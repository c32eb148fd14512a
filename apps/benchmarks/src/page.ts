import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { join } from '@claw/mcp'
import { chromium } from 'playwright-core'
import { chromiumOptions } from '../../../packages/fixtures/src/chromium.js'
import { CLAW, type Place } from './place.js'

/** Notes how long a 10 ms timer has to wait, which is how long a click would. */
const TRACK_DELAY = `{
  globalThis.longestDelayMs = 0
  let last = performance.now()
  setInterval(() => {
    longestDelayMs = Math.max(longestDelayMs, performance.now() - last - 10)
    last = performance.now()
  }, 10)
}`

/** The built `claw ui` with its page in Chromium, and one more client of its bench. */
export async function openPage(place: Place) {
  const words = [CLAW, 'ui', '--no-open', '--port', '0']
  const child = spawn(process.execPath, words, { ...place, stdio: ['ignore', 'pipe', 'inherit'] })
  process.once('exit', () => child.kill())
  const [url] = await once(createInterface(child.stdout), 'line')
  const claw = await join(undefined, place)
  if (!claw) throw new Error('claw ui does not serve the bench.')

  const browser = await chromium.launch(chromiumOptions())
  const tab = await browser.newPage({ viewport: { width: 1280, height: 800 } })
  const devtools = await tab.context().newCDPSession(tab)
  const bodies: Promise<Buffer>[] = []
  tab.on('response', (response) => bodies.push(response.body()))
  await tab.goto(url)
  await tab.getByRole('heading', { name: 'Latest activity' }).waitFor()
  await tab.waitForLoadState('networkidle')

  return {
    claw,
    tab,
    pid: Number(child.pid),
    firstScreen: await Promise.all(bodies),
    trackDelay: () => tab.evaluate(TRACK_DELAY),
    longestDelayMs: () => tab.evaluate<number>('longestDelayMs'),
    /** Scripts, elements and buffers, after a collection. That pause is not the page's delay. */
    async memoryMb(): Promise<number> {
      const before = await this.longestDelayMs()
      await devtools.send('HeapProfiler.collectGarbage')
      const heap = await devtools.send('Runtime.getHeapUsage')
      await tab.evaluate(
        `new Promise((go) => setTimeout(go, 20)).then(() => longestDelayMs = ${before})`,
      )
      return (heap.usedSize + heap.embedderHeapUsedSize + heap.backingStorageSize) / 1e6
    },
    async close(): Promise<void> {
      await Promise.all([browser.close(), claw.close()])
      child.kill()
      await once(child, 'exit')
    },
  }
}
