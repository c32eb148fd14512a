import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import type { BenchLocation } from '@claw/runtime'

/** `sun_path` holds 104 bytes on macOS and 108 on Linux, and Node cuts a longer path silently. */
const LONGEST_PATH_BYTES = 100

export function socketPath({ home, key }: BenchLocation): string {
  const hash = process.getBuiltinModule('node:crypto').hash('sha256', key)
  return join(home, 'run', `${hash.slice(0, 16)}.sock`)
}

const OPERATOR_SUFFIX = '.operator.sock'
/** It does not end in `.sock`, which `hasSockets` would take for a server. */
const WATCHER_SUFFIX = '.watcher'

/** Several `claw mcp` or approvers may run with one config, so each has a socket of its own. */
const newOwnPath = (bench: BenchLocation, suffix: string): string =>
  socketPath(bench).replace(/\.sock$/, `.${Date.now().toString(36)}-${process.pid}${suffix}`)

export const newOperatorSocketPath = (bench: BenchLocation) => newOwnPath(bench, OPERATOR_SUFFIX)
export const newWatcherSocketPath = (bench: BenchLocation) => newOwnPath(bench, WATCHER_SUFFIX)
export const findOperatorSockets = (bench: BenchLocation) => findOwnPaths(bench, OPERATOR_SUFFIX)
export const findWatcherSockets = (bench: BenchLocation) => findOwnPaths(bench, WATCHER_SUFFIX)

/** The newest first. */
function findOwnPaths(bench: BenchLocation, suffix: string): string[] {
  const path = socketPath(bench)
  return readdirSync(dirname(path))
    .filter((name) => name.startsWith(basename(path, 'sock')) && name.endsWith(suffix))
    .sort()
    .reverse()
    .map((name) => join(dirname(path), name))
}

/** Most commands run with no server, and this tells so without the cost of loading a hash. */
export function hasSockets({ home }: BenchLocation): boolean {
  const folder = join(home, 'run')
  return existsSync(folder) && readdirSync(folder).some((name) => name.endsWith('.sock'))
}

/** Only this user may reach the sockets in it. */
export function makeSocketFolder(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  chmodSync(dirname(path), 0o700)
}

/** Gives `use` a name for the socket that the kernel can take, however deep its folder is. */
export async function withShortPath<T>(path: string, use: (short: string) => Promise<T>) {
  if (Buffer.byteLength(path) <= LONGEST_PATH_BYTES) return use(path)
  const folder = mkdtempSync(join(tmpdir(), 'claw-'))
  try {
    symlinkSync(dirname(path), join(folder, 'run'))
    return await use(join(folder, 'run', basename(path)))
  } finally {
    rmSync(folder, { recursive: true })
  }
}
