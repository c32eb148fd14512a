import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { type Cost, createPlace, runProgram, succeeded } from '../place.js'
import { bound, compare, type Row } from '../row.js'

const PERIODS = 1000

async function memory(): Promise<Row> {
  const peakAt = async (samples: number) => [(await runProgram<Cost>('long-watch', samples)).peakMb]
  const peaks = { claw: await peakAt(1e6), baseline: await peakAt(1e5) }
  return compare('A watch of 1,000,000 samples against 100,000: peak memory', peaks, 'MB', {
    atMost: 1.5,
  })
}

/** The other client reads the same device, with no pause between its calls. */
async function missed(): Promise<Row> {
  const claw = await boot(undefined, { ...createPlace(), only: [sim] })
  const calls = [{ tool: 'adc_read', args: { pin: 'A0' } }]
  const { job } = succeeded(
    await claw.call('watch_start', { calls, every_ms: 10, for_ms: 10 * PERIODS }),
  )
  let watching = true
  const ending = claw.call('job_status', { job, wait_ms: 60_000 }).finally(() => {
    watching = false
  })
  while (watching)
    succeeded(await claw.call('i2c_read', { addr: 0x48, register: 0, len: 2 }, { client: 'busy' }))
  const taken = succeeded(await ending).values?.volts?.count ?? 0
  await claw.close()
  const percent = (100 * (PERIODS - taken)) / PERIODS
  return bound('A 100 Hz watch beside a busy client: periods missed', percent, '%', 1)
}

export const watch = async () => [await missed(), await memory()]
