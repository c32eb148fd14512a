// Usage: traffic.mjs WORKERS. Each locks any bench, writes marks and unlocks, until stdin ends.
// Prints each outcome as a line of JSON.
import { setTimeout as sleep } from 'node:timers/promises'
import { lockAnyBench } from '@claw/fleet'

let isOver = false
let lastJob = 0
process.stdin.on('end', () => (isOver = true)).resume()

async function work() {
  while (!isOver) {
    const job = `job${++lastJob}`
    const held = await lockAnyBench({ labels: { pool: 'ci' }, waitMs: 5000 }).catch((error) => {
      console.log(JSON.stringify({ job, refused: error.code }))
    })
    if (!held) continue
    const { claw, bench, lock } = held
    for (let step = 0; step < 8; step++) {
      const text = `${job}:${step}`
      const { success, error } = await claw.call('mark', { text, confirm: true }, { lock })
      console.log(JSON.stringify({ text, bench, success, error }))
      if (!success) break
      await sleep(25)
    }
    await claw.close()
  }
}

await Promise.all(Array.from({ length: Number(process.argv[2]) }, work))
