import { existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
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

/** Several `claw mcp` may run with one config, so each has a socket of its own. */
export const newOperatorSocketPath = (bench: BenchLocation): string =>
  socketPath(bench).replace(
    /\.sock$/,
    `.${Date.now().toString(36)}-${process.pid}${OPERATOR_SUFFIX}`,
  )

/** The newest first. */
export function findOperatorSockets(bench: BenchLocation): string[] {
  const path = socketPath(bench)
  return readdirSync(dirname(path))
    .filter((name) => name.startsWith(basename(path, 'sock')) && name.endsWith(OPERATOR_SUFFIX))
    .sort()
    .reverse()
    .map((name) => join(dirname(path), name))
}

/** Most commands run with no server, and this tells so without the cost of loading a hash. */
export function hasSockets({ home }: BenchLocation): boolean {
  const folder = join(home, 'run')
  return existsSync(folder) && readdirSync(folder).some((name) => name.endsWith('.sock'))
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
