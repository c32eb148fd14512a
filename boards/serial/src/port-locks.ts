import { closeSync, constants, openSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { busy } from './port-errors.js'
import { ifPresent, readText } from './sysfs.js'

// From Linux's asm-generic/ioctls.h.
const TIOCGEXCL = 0x8004_5440
const LOCK_FOLDERS = ['/var/lock', '/run/lock']

function findFlockHolder(path: string): string | undefined {
  const file = ifPresent(() => statSync(path))
  if (!file) return undefined
  const hex = (part: number) => part.toString(16).padStart(2, '0')
  const [major, minor] = [(file.dev >> 8) & 0xfff, (file.dev & 0xff) | ((file.dev >> 12) & 0xfff00)]
  const lock = new RegExp(`^\\d+: FLOCK .* (\\d+) ${hex(major)}:${hex(minor)}:${file.ino} `, 'm')
  return lock.exec(readText('/proc/locks') ?? '')?.[1]
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** A lock file holds a pid as text or, from old programs, as four bytes. */
function pidIn(file: string): number {
  const content = ifPresent(() => statSync(file).isFile() && readFileSync(file)) || Buffer.alloc(0)
  const digits = /^\s*(\d+)(?:\s|$)/.exec(content.toString('latin1'))?.[1]
  return digits ? Number(digits) : content.length === 4 ? content.readInt32LE() : 0
}

/** Programs name the file after the path that they were given, which may be a link. */
function findLockFileHolder(path: string, folders: readonly string[]): string | undefined {
  const names = [path, ifPresent(() => realpathSync(path)) ?? path].flatMap((each) => [
    each.slice(each.lastIndexOf('/') + 1),
    each.replace(/^\/dev\//, '').replaceAll('/', '_'),
  ])
  const files = folders.flatMap((folder) => names.map((name) => join(folder, `LCK..${name}`)))
  return files.map(pidIn).find(isRunning)?.toString()
}

/**
 * Looks for a `flock`, and for a lock file such as minicom's. The binding finds the first only
 * after it has raised DTR and changed the line settings under the port's holder.
 */
export function refuseIfLocked(path: string, folders = LOCK_FOLDERS): void {
  if (process.platform === 'win32') return
  const pid = findFlockHolder(path) ?? findLockFileHolder(path, folders)
  if (pid) throw busy(path, pid)
}

async function loadIoctl() {
  const { checkLinux, ioctlSync } = await import('@claw/posix')
  await checkLinux()
  return ioctlSync
}

/** Runs `open` unless the port is in exclusive mode, which Linux lets root ignore. */
export async function unlessExclusive<T>(path: string, open: () => Promise<T>): Promise<T> {
  const ioctl = process.getuid?.() === 0 && (await loadIoctl().catch(() => undefined))
  if (!ioctl) return open()
  const fd = openSync(path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK)
  try {
    const exclusive = new Int32Array(1)
    ifPresent(() => ioctl(fd, TIOCGEXCL, new Uint8Array(exclusive.buffer)))
    if (exclusive[0]) throw new Error('Device or resource busy')
    // Closing first would drop DTR, and so reset many boards a second time.
    return await open()
  } finally {
    closeSync(fd)
  }
}
