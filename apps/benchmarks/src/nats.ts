import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { createServerConfig } from '@claw/fleet'
import { createPlace, program } from './place.js'

/** Resolves once the program has printed `ready`. `end` returns its last line. */
async function start(file: string, args: string[], ready: string) {
  const child = spawn(file, args)
  const closed = once(child, 'close')
  let printed = ''
  await new Promise<void>((resolve, reject) => {
    closed.then(() => reject(new Error(`${file} ended: ${printed}`)), reject)
    for (const output of [child.stdout, child.stderr]) {
      output.on('data', (text) => {
        printed += text
        if (printed.includes(ready)) resolve()
      })
    }
  })
  return async function end(): Promise<string> {
    child.kill()
    await closed
    return printed.trim().split('\n').at(-1) ?? ''
  }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  return port
}

/** Debian's nats-server under claw's config, and one of `programs/` that puts benches on it. */
export async function startFleet(count: number, benchProgram: string, ...args: string[]) {
  const { cwd: keys } = createPlace()
  const listen = `127.0.0.1:${await freePort()}`
  const benches = Array.from({ length: count }, (_, at) => `b${at}`)
  const config = createServerConfig({ benches, users: ['ci'], keys, listen })
  const file = join(keys, 'nats.conf')
  // The bare request and its responder have an account of their own.
  writeFileSync(file, config.replace('accounts {', '$& BARE { users: [{ user: b, password: b }] }'))
  const endServer = await start('/usr/sbin/nats-server', ['-c', file], 'Server is ready')
  const nats = `nats://${listen}`
  const words = [program(benchProgram), nats, keys, ...args]
  const endBenches = await start(process.execPath, words, 'serving').catch(async (error) => {
    await endServer()
    throw error
  })
  return {
    login: { nats, creds: join(keys, 'ci.nk') },
    end: () => endBenches().finally(endServer),
  }
}
