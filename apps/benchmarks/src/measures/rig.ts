import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { dirname } from 'node:path'
import { text } from 'node:stream/consumers'
import { program, RIG } from '../place.js'
import { compare, type Row } from '../row.js'
import type { Pair } from '../samples.js'

async function runInRig(name: string): Promise<Pair<number[]>> {
  const rig = spawn(RIG, [`node ${name}.js`], {
    cwd: dirname(program(name)),
    // Each SPI byte is a round trip between two emulators, so a dump takes minutes.
    env: { ...process.env, RIG_TIMEOUT: '1800' },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  process.once('exit', () => rig.kill())
  const [printed, [status]] = await Promise.all([text(rig.stdout), once(rig, 'exit')])
  if (status !== 0) throw new Error(`the rig ended with status ${status}.`)
  return JSON.parse(printed)
}

export const i2c = async (): Promise<Row[]> => [
  compare('An I2C register read in the rig', await runInRig('rig-i2c'), 'ms', { atMost: 1.5 }),
]

export const spi = async (): Promise<Row[]> => [
  compare('One pass of a 1 MiB flash dump', await runInRig('rig-spi'), 'transfers', {
    atMost: 1.05,
  }),
]
