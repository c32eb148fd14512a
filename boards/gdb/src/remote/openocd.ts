import { spawn } from 'node:child_process'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { ClawError, printable } from '@claw/core'
import type { RemoteClient } from './client.js'
import type { DeadMan } from './dead-man.js'
import type { Link, LinkListener } from './link.js'

const LOG_CHARACTERS = 8192
const QUOTED_LINES = 3
/** It ignores SIGTERM while it programs flash. */
const EXIT_MS = 2000

/** Each names a folder that OpenOCD would search for scripts before its own. */
const SEARCH_VARIABLES = ['HOME', 'XDG_CONFIG_HOME', 'APPDATA', 'OPENOCD_SCRIPTS']

/** Its GDB server is on its standard streams, so it opens no port, and ends when claw does. */
const PORTS = 'bindto 127.0.0.1; gdb_port pipe; tcl_port disabled; telnet_port disabled'

/** Without this, an unmapped address reads as zeros. */
const REPORT_ERRORS = 'gdb_report_data_abort enable'

/** Attaching must not halt the core, so flash that is only probed when halted is probed now. */
const EVENTS = `
set claw_duty {}
foreach claw_target [target names] {
  $claw_target configure -event gdb-attach {}
  $claw_target configure -event gdb-detach {catch {eval $::claw_duty}}
}
for {set claw_bank 0} {$claw_bank < [llength [flash list]]} {incr claw_bank} {
  if {[catch {flash probe $claw_bank}] && [[target current] curstate] eq "running"} {
    halt; catch {flash probe $claw_bank}; resume
  }
}`

export interface OpenOcdSetup {
  program: string
  /** Absolute paths, or names in OpenOCD's own scripts folder. */
  scripts: readonly string[]
  /** claw's own folder. */
  home: string
}

export function openOcdArguments(scripts: readonly string[]): string[] {
  // A script may call `init`, which opens the ports, and it may also set ports of its own.
  return [
    ...['-c', `${PORTS}; ${REPORT_ERRORS}`],
    ...scripts.flatMap((script) => ['-f', script]),
    ...['-c', `catch {${PORTS}}`, '-c', 'init', '-c', EVENTS],
  ]
}

function explainExit(log: string): string {
  const lines = log.split('\n').filter((line) => line.trim())
  const errors = lines.filter((line) => /error/i.test(line))
  const quoted = errors.length > 0 ? errors.slice(0, QUOTED_LINES) : lines.slice(-1)
  const fix = /Can't find/.test(log)
    ? 'Check the names in "openocd".'
    : 'Check the probe, its permissions and the power.'
  return `OpenOCD ended: ${printable(quoted.join(' ')).slice(0, 400)}. ${fix}`
}

export async function startOpenOcd(
  { program, scripts, home }: OpenOcdSetup,
  { onData, onHangUp }: LinkListener,
): Promise<Link> {
  // OpenOCD searches its working folder first, so that is an empty one which no tool can write.
  const cwd = join(home, 'run', 'openocd')
  await mkdir(cwd, { recursive: true, mode: 0o700 })
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !SEARCH_VARIABLES.includes(name.toUpperCase())),
  )
  // Detached, so that Ctrl-C does not end it before the core is in its safe state.
  const child = spawn(program, openOcdArguments(scripts), {
    cwd,
    env,
    detached: true,
    windowsHide: true,
  })
  let log = ''
  let hasAnswered = false
  child.stdin.on('error', () => {})
  child.stdout.on('data', (bytes: Buffer) => {
    hasAnswered ||= bytes.includes('$')
    onData(bytes)
  })
  child.stderr.on('data', (bytes) => {
    log = (log + bytes).slice(-LOG_CHARACTERS)
  })
  const ended = new Promise((resolve) => child.on('close', resolve))
  await new Promise((resolve, reject) =>
    child.on('spawn', resolve).on('error', ({ message }) => {
      const fix = 'Install OpenOCD, or set openocd_path'
      reject(new ClawError('no_device', `cannot start OpenOCD (${message}). ${fix}.`))
    }),
  )
  void ended.then(() =>
    onHangUp(new ClawError(hasAnswered ? 'disconnected' : 'no_device', explainExit(log))),
  )
  return {
    write: (bytes) => void child.stdin.write(bytes),
    async close() {
      child.stdin.end()
      const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_MS)
      await ended
      clearTimeout(timer)
    },
  }
}

/** OpenOCD runs `claw_duty` when its input closes, just before it exits. */
export function createOpenOcdDeadMan(client: RemoteClient): DeadMan {
  let current = ''
  return {
    async set({ state, breakpoints }) {
      const steps = breakpoints.length > 0 || state === 'halted' ? ['halt', 'rbp all'] : []
      const script = [...steps, ...(state === 'running' ? ['resume'] : [])].join('; ')
      if (script !== current) await client.monitor(`set ::claw_duty {${script}}`)
      current = script
    },
    release: async () => {},
  }
}
