import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Claw } from '@claw/core'
import { join } from '@claw/mcp'
import { CLAW, createPlace } from './place.js'

/** The built `claw serve`, in a process of its own. Each `join` is one more client. */
export async function startServer(config: string) {
  const place = createPlace(config)
  const child = spawn(process.execPath, [CLAW, 'serve'], {
    ...place,
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  process.once('exit', () => child.kill())
  const clients: Claw[] = []
  return {
    place,
    pid: Number(child.pid),
    async join(): Promise<Claw> {
      while (child.exitCode === null) {
        const claw = await join(undefined, place)
        if (claw) {
          clients.push(claw)
          return claw
        }
        await sleep(50)
      }
      throw new Error(`claw serve ended with status ${child.exitCode}.`)
    },
    async close(): Promise<void> {
      await Promise.all(clients.map((claw) => claw.close()))
      child.kill()
      await once(child, 'exit')
    },
  }
}
