// Locks CLAW_BENCH, and then makes the call on each line of stdin. Prints each result as JSON.
import { createInterface } from 'node:readline'
import { join } from '@claw/mcp'

const claw = await join()
console.log(JSON.stringify(await claw.call('device_lock', { wait_ms: 60_000 })))
for await (const line of createInterface(process.stdin)) {
  const [tool, args] = JSON.parse(line)
  console.log(JSON.stringify(await claw.call(tool, { ...args, confirm: true })))
}
await claw.close()
