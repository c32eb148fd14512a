import { readlinkSync, realpathSync, statSync } from 'node:fs'
import { ClawError, printable } from '@claw/core'
import { ifPresent, listProcesses, readFolder, readText } from './sysfs.js'
import { isTcp } from './tcp-address.js'

// The binding's errors have no code, only the system's words: POSIX's first, then Windows'.
// musl says "Not a tty" for ENOTTY, and Windows' code 3 is ERROR_PATH_NOT_FOUND.
const BUSY = /Cannot lock port|resource busy|Access denied/i
const FORBIDDEN = /Permission denied|not permitted/i
const ABSENT = /No such (file|device)|not configured|File not found|^Opening .*error code 3$/i
const NO_LINES = /(Inappropriate ioctl|Not a tty|Invalid argument|not supported).*cannot set/i
const BAD_SETTING =
  /while setting custom baud rate|baud rate of .* not supported|IOSSIOSPEED|SetCommState/i

export function busy(path: string, pid?: string): ClawError {
  const name = pid && readText('/proc', pid, 'comm')
  const holder = name ? `${printable(name)} (pid ${pid})` : 'another program'
  const share =
    process.platform === 'win32' ? '' : ', or if it is claw, share the port through `claw serve`'
  return new ClawError('busy', `${path} is in use by ${holder}. Close that${share}.`)
}

function findOpener(path: string): string | undefined {
  const real = ifPresent(() => realpathSync(path)) ?? path
  const others = listProcesses('/').filter((pid) => Number(pid) !== process.pid)
  return others.find((pid) =>
    readFolder('/proc', pid, 'fd').some(
      (fd) => ifPresent(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) === real,
    ),
  )
}

/** The fix for a port of this group, given the text of /etc/group. */
export function joinGroup(gid: number | undefined, groups = ''): string {
  const entries = groups.split('\n').map((line) => line.split(':'))
  const group = gid && entries.find(([, , id]) => Number(id) === gid)?.[0]
  return group
    ? `Join the ${group} group (sudo usermod -aG ${group} $USER) and log in again.`
    : 'Give it to a group that you are in, such as dialout, with a udev rule.'
}

function forbidden(path: string): ClawError {
  const gid = ifPresent(() => statSync(path).gid)
  const fix = joinGroup(gid, readText('/etc/group'))
  return new ClawError('permission', `this user may not open ${path}. ${fix}`)
}

export const disconnected = (path: string) =>
  new ClawError(
    'disconnected',
    isTcp(path)
      ? `the connection to ${path} was closed. Check the server, then call again.`
      : `${path} was disconnected. Check the cable, then call again.`,
  )

export const stalled = () =>
  new ClawError(
    'timeout',
    'the port did not send all the bytes in time. Check flow_control, and that the target is reading.',
  )

export const blocked = () =>
  new ClawError(
    'timeout',
    'the port has not yet sent an earlier write, so this one was not started. Check flow_control, and that the target is reading.',
    { changed: false },
  )

/** What a failure of the system means, and its fix. */
export function explain(error: unknown, path: string, during: 'open' | 'use'): ClawError {
  const known = ClawError.from(error)
  if (known.code !== 'internal') return known
  const { message } = known
  if (NO_LINES.test(message)) {
    return new ClawError('unsupported', `${path} has no DTR, RTS or break, as a pty has none.`)
  }
  if (during === 'use' && !BAD_SETTING.test(message)) return disconnected(path)
  if (BUSY.test(message)) return busy(path, findOpener(path))
  if (FORBIDDEN.test(message)) return forbidden(path)
  if (ABSENT.test(message)) {
    return new ClawError('no_device', `there is no port at ${path}. Plug it in.`)
  }
  return new ClawError(
    'unsupported',
    `${path} is not a serial port, or refuses these line settings (${message}). Check both.`,
  )
}
