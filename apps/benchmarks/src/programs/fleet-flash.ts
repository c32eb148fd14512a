// Usage: fleet-flash URL KEYS. Serves a simulated 32 MiB flash of 0x5A. Prints its cost at SIGTERM.
import { join } from 'node:path'
import chips from '@claw/chips'
import { serveFleet } from '@claw/fleet'
import { boot } from '@claw/runtime'
import { createBench, SpiFlash } from '@claw/sim'
import { createPlace, printCost } from '../place.js'

const SIZE_BYTES = 32 * 2 ** 20

const [nats = '', keys = ''] = process.argv.slice(2)
const flash = new SpiFlash({ sizeBytes: SIZE_BYTES, timeScale: 0 })
const piece = Buffer.alloc(2 ** 16, 0x5a)
for (let at = 0; at < SIZE_BYTES; at += piece.length) flash.load(at, piece)

const only = [createBench({ spi: flash }).plugin, chips]
const claw = await boot(undefined, { ...createPlace(), only, served: true })
await serveFleet(claw, { nats, creds: join(keys, 'b0.nk'), bench: 'b0' })
process.once('SIGTERM', () => {
  printCost(0)
  process.exit()
})
console.log('serving')
