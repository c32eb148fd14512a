import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { boot } from '@claw/runtime'
import { SerialPort } from 'serialport'
import { createPlace, succeeded } from './place.js'

/** A pty with socat at its far end, which is quicker than anything that is measured. */
export async function startPty(farEnd: string): Promise<string> {
  const path = join(createPlace().cwd, 'pty')
  const socat = spawn('socat', ['-b65536', `PTY,link=${path},rawer`, farEnd], { stdio: 'ignore' })
  await once(socat, 'spawn')
  socat.unref()
  process.once('exit', () => socat.kill())
  while (!existsSync(path)) await sleep(5)
  return path
}

export async function openBare(farEnd: string): Promise<SerialPort> {
  const port = new SerialPort({ path: await startPty(farEnd), baudRate: 115_200 })
  await once(port, 'open')
  return port
}

export async function openClaw(farEnd: string) {
  const port = JSON.stringify(await startPty(farEnd))
  const place = createPlace(`[[peripherals.devices]]\nboard_type = "serial"\nport = ${port}\n`)
  const claw = await boot(undefined, place)
  succeeded(await claw.call('serial_read', { timeout_ms: 0 }))
  return claw
}
