// Usage: fleet-benches URL KEYS COUNT. Serves that many simulated benches, and a bare NATS echo.
import { join } from 'node:path'
import { serveFleet } from '@claw/fleet'
import { boot } from '@claw/runtime'
import { createBench } from '@claw/sim'
import { connect } from '@nats-io/transport-node'
import { createPlace } from '../place.js'

const AT_ONCE = 20

const [nats = '', keys = '', count] = process.argv.slice(2)
process.once('SIGTERM', () => process.exit())

async function serve(bench: string): Promise<void> {
  const claw = await boot(undefined, {
    ...createPlace(),
    only: [createBench().plugin],
    served: true,
  })
  await serveFleet(claw, {
    nats,
    creds: join(keys, `${bench}.nk`),
    bench,
    labels: { board: 'sim' },
  })
}

const waiting = Array.from({ length: Number(count) }, (_, at) => `b${at}`)
while (waiting.length > 0) await Promise.all(waiting.splice(0, AT_ONCE).map(serve))

const bare = await connect({ servers: nats, user: 'b', pass: 'b' })
bare.subscribe('echo', {
  callback: (_, message) => void message.respond(JSON.stringify(message.json())),
})
await bare.flush()
console.log('serving')
