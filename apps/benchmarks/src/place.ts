import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import type { ToolResult } from '@claw/core'

const own = dirname(createRequire(import.meta.url).resolve('@claw/benchmarks/package.json'))

export const CLAW = join(own, '../cli/bin/claw.js')
export const FIRMWARE = join(own, '../../boards/gdb/test/firmware')
export const RIG = join(own, '../../packages/e2e/rig/run')
export const program = (name: string) => join(own, 'dist/programs', `${name}.js`)

/** With no rule, policy has nothing to do. These are looked at on every call, and match none. */
const POLICY = `
[[policy.rules]]
addr = [0x57]
access = "read"

[[policy.rules]]
tool = "device_status"
access = "none"
`

/** Made at its first use, since a program that is killed would leave it behind. */
let scratch: string | undefined

function createScratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'claw-bench-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A folder for one measure, with its config, and a home for its audit log. */
export function createPlace(config = '') {
  scratch ??= createScratch()
  const cwd = mkdtempSync(join(scratch, 'place-'))
  writeFileSync(join(cwd, 'claw.toml'), config + POLICY)
  // Only these: NODE_EXTRA_CA_CERTS, say, would add as much to a start as Node itself takes.
  return { cwd, env: { PATH: process.env.PATH ?? '', CLAW_HOME: join(cwd, 'home') } }
}

export type Place = ReturnType<typeof createPlace>

/** A failure is often quicker than the work, so none may be timed. */
export function succeeded<Data>(result: ToolResult<Data>): Data {
  if (!result.success) throw new Error(result.error)
  return result.data
}

/** Runs one of `programs/` in a process of its own, and returns what it printed. */
export async function runProgram<T>(name: string, ...args: (string | number)[]): Promise<T> {
  const words = [program(name), ...args.map(String)]
  const { stdout } = await promisify(execFile)(process.execPath, words, { maxBuffer: 2 ** 26 })
  return JSON.parse(stdout)
}

export interface Cost {
  ms: number
  /** The most that the process has had resident. */
  peakMb: number
}

export function printCost(ms: number): void {
  console.log(JSON.stringify({ ms, peakMb: process.resourceUsage().maxRSS / 1000 } satisfies Cost))
}
