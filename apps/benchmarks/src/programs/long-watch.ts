// Usage: long-watch SAMPLES. Prints the cost of a watch that writes that many samples to CSV.
import { setTimeout as sleep } from 'node:timers/promises'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { createPlace, printCost, succeeded } from '../place.js'
import { timeMs } from '../samples.js'

const claw = await boot(undefined, { ...createPlace(), only: [sim] })
const calls = [{ tool: 'adc_read', args: { pin: 'A0' } }]

async function work() {
  const { job } = succeeded(await claw.call('watch_start', { calls, every_ms: 0, file: 'a.csv' }))
  for (let samples = 0; samples < Number(process.argv[2]); await sleep(50)) {
    const status = succeeded(await claw.call('job_status', { job }))
    if (status.state !== 'running' || status.failed) throw new Error(JSON.stringify(status))
    samples = Number(status.samples)
  }
}

printCost(await timeMs(work))
await claw.close()
