import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { type AddressInfo, createServer, type Server } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ClawError, printable } from '@claw/core'
import { serveView, type View } from './read-only-stub.js'

const DEADLINE_MS = 20_000
const MARK = '@claw@'

/** GDB gets a copy of the ELF file alone in a folder, loads no scripts, and fetches nothing. */
const SETTINGS = [
  'set auto-load off',
  'set debuginfod enabled off',
  'set may-call-functions off',
  'set architecture arm',
  'set osabi none',
  'set remotetimeout 20',
  'set trust-readonly-sections on',
  'set width 0',
  'set print elements 64',
  'set print frame-info location-and-address',
  'set print entry-values no',
]

export const INSTALL_GDB = 'Install gdb-multiarch or arm-none-eabi-gdb'

export interface GdbJob {
  /** The programs to try, in order. */
  programs: readonly string[]
  elf: Uint8Array
  /** They must hold no text from a caller that a narrow pattern has not checked. */
  commands: readonly string[]
  /** Without one, GDB sees only the file. */
  view?: View
  signal: AbortSignal
}

/** Returns the address for `target remote`. A Unix socket in this folder keeps other users out. */
async function listen(server: Server, folder: string): Promise<string> {
  const isWindows = process.platform === 'win32'
  server.listen(isWindows ? { host: '127.0.0.1', port: 0 } : { path: join(folder, 'stub') })
  await once(server, 'listening')
  return isWindows ? `127.0.0.1:${(server.address() as AddressInfo).port}` : 'stub'
}

/** Returns undefined if the program is missing, or is a GDB with no support for Arm. */
function execute(program: string, args: string[], cwd: string, signal: AbortSignal) {
  const env = { ...process.env, LC_ALL: 'C', DEBUGINFOD_URLS: '' }
  const options = { cwd, env, signal, timeout: DEADLINE_MS, killSignal: 'SIGKILL' } as const
  return new Promise<string | undefined>((resolve, reject) => {
    execFile(program, args, { ...options, windowsHide: true }, (error, stdout, stderr) => {
      if (signal.aborted) reject(signal.reason)
      else if (error?.code === 'ENOENT' || /Undefined item: "arm"/.test(stderr)) resolve(undefined)
      else if (!error?.signal && stdout.includes(MARK)) resolve(stdout)
      else {
        const why = error?.killed ? `took over ${DEADLINE_MS} ms` : `failed: ${stderr.slice(-200)}`
        reject(new ClawError('unsupported', `${program} ${printable(why).trim()}.`))
      }
    })
  })
}

export async function isGdbInstalled(programs: readonly string[]): Promise<boolean> {
  const args = ['-nx', '-batch', '-ex', 'set architecture arm', '-ex', `echo ${MARK}`]
  const { signal } = new AbortController()
  for (const program of programs) {
    if ((await execute(program, args, tmpdir(), signal)) !== undefined) return true
  }
  return false
}

/** Returns what each command printed, which is empty if it failed, or undefined with no GDB. */
export async function runGdb(job: GdbJob): Promise<string[] | undefined> {
  const { programs, elf, commands, view, signal } = job
  if (programs.length === 0) return undefined
  const folder = await mkdtemp(join(tmpdir(), 'claw-gdb-'))
  const server = createServer({ noDelay: true }, (socket) => {
    server.close()
    if (view) serveView(socket, view).catch(() => {})
  })
  try {
    await writeFile(join(folder, 'program.elf'), elf)
    const attach = view ? [`target remote ${await listen(server, folder)}`] : []
    const mark = `echo \\n${MARK}\\n`
    const script = [...attach, mark, ...commands.flatMap((command) => [command, mark])]
    const args = [
      ...['-nx', '-batch', ...SETTINGS.flatMap((setting) => ['-iex', setting])],
      ...[...script.flatMap((command) => ['-ex', command]), 'program.elf'],
    ]
    for (const program of programs) {
      const output = await execute(program, args, folder, signal)
      if (output === undefined) continue
      const parts = printable(output).split(`\n${MARK}\n`)
      return parts.slice(1, -1).map((part) => part.trim())
    }
    return undefined
  } finally {
    server.close()
    await rm(folder, { recursive: true, force: true })
  }
}
