// A real nats-server under the config that claw prints, and benches on it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { createServerConfig, joinFleet, serveFleet } from '@claw/fleet'
import { boot, readAuditLog } from '@claw/runtime'
import { expect, onTestFinished, vi } from 'vitest'

/** Debian puts it outside a user's PATH. */
export const NATS_SERVER = '/usr/sbin/nats-server'

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 25 })

export function closing(thing) {
  onTestFinished(() => thing.close())
  return thing
}

/** Starts a program that ends with the test. */
export function start([file, ...args], { cwd, env } = {}) {
  const child = spawn(file, args, { cwd, env: { ...process.env, ...env } })
  let printed = ''
  for (const output of [child.stdout, child.stderr]) output.on('data', (text) => (printed += text))
  const status = once(child, 'exit').then(([code]) => code)
  const kill = () => (child.kill('SIGKILL') ? status : undefined)
  onTestFinished(async () => void (await kill()))
  const shows = (text) => eventually(() => expect(printed).toMatch(text))
  return { child, status, kill, shows, printed: () => printed }
}

export async function startServer(config, inside = []) {
  const folder = createFolder({ 'nats.conf': config })
  const server = start([...inside, NATS_SERVER, '-c', join(folder, 'nats.conf')])
  await server.shows('Server is ready')
  return server
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

/** A folder with the config of a bench that has one ledger board. */
export function createBenchFolder(more = '') {
  const cwd = createFolder()
  const config = `plugins = ["${join(import.meta.dirname, 'ledger.mjs')}"]
[[peripherals.devices]]
name = "relay0"
board_type = "ledger"
folder = "${cwd}"
${more}`
  writeFileSync(join(cwd, 'claw.toml'), config)
  const [file, home] = [join(cwd, 'ledger'), join(cwd, 'home')]
  async function log() {
    const entries = []
    for await (const entry of readAuditLog({ home })) entries.push(entry)
    return entries
  }
  const ledger = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [])
  return { cwd, env: { CLAW_HOME: home }, ledger, log }
}

/** One server, with the users alice and bob, the operator olga, and logins for these benches. */
export async function startFleet(benches = ['b1', 'b2'], more = {}) {
  const [keys, listen] = [createFolder(), `127.0.0.1:${await freePort()}`]
  const names = { benches, users: ['alice', 'bob'], operators: ['olga'] }
  const config = createServerConfig({ ...names, keys, listen, ...more })
  const server = await startServer(config)
  const nats = `nats://${listen}`
  const login = (name) => ({ nats, creds: join(keys, `${name}.nk`) })

  async function addBench(bench, { labels, config, only } = {}) {
    const { cwd, env, ...folder } = createBenchFolder(config)
    const claw = closing(await boot(undefined, { cwd, env, only, served: true }))
    const member = closing(await serveFleet(claw, { ...login(bench), bench, labels }))
    return { ...folder, cwd, claw, member }
  }

  return {
    ...{ nats, config, server, login, addBench },
    env: (name) => ({ CLAW_NATS: nats, CLAW_NATS_CREDS: login(name).creds }),
    join: async (name, options?) => closing(await joinFleet({ ...login(name), ...options })),
  }
}

/** The jobs whose marks, such as `job7:2`, are split by another job's. */
export function overlapsIn(ledger) {
  const jobs = ledger.filter((line) => line.includes(':')).map((line) => line.split(':')[0])
  const runs = jobs.filter((job, at) => job !== jobs[at - 1])
  return runs.filter((job, at) => runs.indexOf(job) !== at)
}
