import { open, readdir, readFile, realpath } from 'node:fs/promises'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { ClawError } from '@claw/core'

const WINDOWS_DRIVES = Array.from('DEFGHIJKLMNOPQRSTUVWXYZ', (letter) => `${letter}:\\`)

/** A board's USB drive. */
export interface Drive {
  path: string
  /** What its marker file says. */
  text: string
}

function systemMounts(): string[] {
  if (process.platform === 'win32') return WINDOWS_DRIVES
  if (process.platform === 'darwin') return ['/Volumes']
  const { username } = userInfo()
  return [join('/media', username), join('/run/media', username), '/media', '/mnt']
}

/**
 * The drives that hold a file named `marker`. Each of `mounts` is a drive, or a folder that drives
 * are mounted in. By default they are this system's usual places.
 */
export async function findDrives(
  marker: string,
  mounts: readonly string[] = systemMounts(),
): Promise<Drive[]> {
  const drives = new Map<string, string>()
  for (const mount of mounts) {
    // A folder on a Windows drive is never a drive itself.
    const inside = WINDOWS_DRIVES.includes(mount) ? [] : await readdir(mount).catch(() => [])
    for (const path of [mount, ...inside.sort().map((name) => join(mount, name))]) {
      const text = await readFile(join(path, marker), 'latin1').catch(() => undefined)
      if (text !== undefined) drives.set(await realpath(path), text)
    }
  }
  return Array.from(drives, ([path, text]) => ({ path, text }))
}

/** Writes an image to a drive. The board may restart, and take the drive away, at its last byte. */
export async function copyToDrive(path: string, image: Uint8Array): Promise<void> {
  try {
    const file = await open(path, 'w')
    try {
      await file.writeFile(image)
      // Whether the image arrived shows in what the board does next.
      await file.sync().catch(() => {})
    } finally {
      await file.close().catch(() => {})
    }
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    throw ['EACCES', 'EPERM', 'EROFS'].includes(code)
      ? new ClawError('permission', `this user may not write ${path}. Mount the drive writable.`, {
          changed: false,
        })
      : new ClawError(
          'disconnected',
          `the copy failed (${message}). Plug the board in again, and repeat it.`,
          { changed: true },
        )
  }
}
