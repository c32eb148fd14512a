// Usage: fleet-transfer URL CREDS read|write BYTES. Prints the cost of moving that much of a flash.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { joinFleet } from '@claw/fleet'
import { createPlace, printCost, succeeded } from '../place.js'
import { timeMs } from '../samples.js'

const [nats, creds, way, bytes] = process.argv.slice(2)
const [place, len, file] = [createPlace(), Number(bytes), 'flash.bin']
// The flash already holds this, so the time is the transfer's and the comparison's.
const piece = Buffer.alloc(2 ** 16, 0x5a)
for (let at = 0; way === 'write' && at < len; at += piece.length) {
  appendFileSync(join(place.cwd, file), piece)
}

const claw = await joinFleet({ ...place, nats, creds, bench: 'b0' })
const args = { chip: 'spi-nor', file, ...(way === 'write' ? { confirm: true } : { len }) }
printCost(await timeMs(async () => succeeded(await claw.call(`memory_${way}`, args))))
await claw.close()
