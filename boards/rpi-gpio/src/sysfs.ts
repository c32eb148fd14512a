import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  watch,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Level } from '@claw/core'
import { fromErrno, tryLock } from '@claw/posix'
import { busyLine } from './chardev.js'
import { type Chip, FIXES, type Line } from './chip.js'

const CHIP_NAME = /^gpiochip\d+$/
const UDEV_PATIENCE_MS = 1000
const UDEV_RETRY_MS = 10

const get = (folder: string, name: string) => readFileSync(join(folder, name), 'utf8').trim()

const put = (folder: string, name: string, value: string | number) =>
  writeFileSync(join(folder, name), String(value))

/** A line's files belong to root when they appear, until udev gives them to the gpio group. */
async function openValue(folder: string): Promise<number> {
  for (let waitedMs = 0; ; waitedMs += UDEV_RETRY_MS) {
    try {
      accessSync(join(folder, 'direction'), constants.W_OK)
      return openSync(join(folder, 'value'), 'r+')
    } catch (error) {
      if (waitedMs >= UDEV_PATIENCE_MS) throw error
      await sleep(UDEV_RETRY_MS)
    }
  }
}

function createLine(folder: string, release: () => void): Line {
  // `value` is inverted by an `active_low` that someone left behind. `direction` never is.
  const high =
    existsSync(join(folder, 'active_low')) && get(folder, 'active_low') === '1' ? '0' : '1'
  const read = (): Level => (get(folder, 'value') === high ? 1 : 0)
  return {
    isOutput: () => get(folder, 'direction') !== 'in',
    read,
    drive(level) {
      // The kernel will not drive a line whose interrupt a killed process left on.
      if (existsSync(join(folder, 'edge'))) put(folder, 'edge', 'none')
      put(folder, 'direction', level ? 'high' : 'low')
    },
    makeInput: () => put(folder, 'direction', 'in'),
    watch({ onEdge, onFault }) {
      if (!existsSync(join(folder, 'edge'))) {
        throw new ClawError('unsupported', 'this line has no interrupt, so it cannot be waited on.')
      }
      let last = read()
      put(folder, 'edge', 'both')
      const watcher = watch(join(folder, 'value'), () => {
        try {
          const [level, atNs] = [read(), process.hrtime.bigint()]
          // Sysfs says only that something happened. The same level again means a short pulse.
          if (level === last) onEdge(level ? 0 : 1, atNs)
          last = level
          onEdge(level, atNs)
        } catch (error) {
          onFault(error)
        }
      }).on('error', onFault)
      return () => {
        watcher.close()
        put(folder, 'edge', 'none')
      }
    },
    release,
  }
}

/**
 * Sysfs has no owners. A line that is already exported is used and left exported, which is also
 * how the line of a killed process comes back. Between claw processes a lock decides.
 */
async function takeLine(basePath: string, number: number): Promise<Line> {
  const folder = join(basePath, `gpio${number}`)
  let ours = !existsSync(folder)
  if (ours) put(basePath, 'export', number)
  let fd: number | undefined
  const release = () => {
    try {
      if (ours) put(basePath, 'unexport', number)
    } finally {
      if (fd !== undefined) closeSync(fd)
    }
  }
  try {
    fd = await openValue(folder)
    if (tryLock(fd)) return createLine(folder, release)
    ours = false
    throw new ClawError(
      'busy',
      `${folder} is held by another claw. To share the bench, run "claw serve".`,
      { changed: false },
    )
  } catch (error) {
    release()
    throw error
  }
}

/** The character device of the same chip, unless its parent has several. */
function chardevPath(folder: string): string | undefined {
  const device = join(folder, 'device')
  if (!existsSync(device)) return undefined
  const names = [basename(realpathSync(device)), ...readdirSync(device)]
  const [name, another] = names.filter((each) => CHIP_NAME.test(each))
  return name && !another ? `/dev/${name}` : undefined
}

function sysfsChip(basePath: string, folder: string): Chip {
  const base = Number(get(folder, 'base'))
  const lineCount = Number(get(folder, 'ngpio'))
  const chardev = chardevPath(folder)
  return {
    path: chardev ?? folder,
    label: get(folder, 'label'),
    lineCount,
    lineNames: () => Array<string>(lineCount).fill(''),
    async request(offset) {
      try {
        return await takeLine(basePath, base + offset)
      } catch (error) {
        const isHeld = (error as NodeJS.ErrnoException).code === 'EBUSY'
        if (isHeld && chardev) throw busyLine(chardev, offset)
        throw fromErrno(error, join(basePath, `gpio${base + offset}`), FIXES)
      }
    },
    identity: () => statSync(folder, { throwIfNoEntry: false })?.ino,
  }
}

export function sysfsChips(basePath: string): Chip[] {
  try {
    return readdirSync(basePath)
      .filter((name) => CHIP_NAME.test(name))
      .map((name) => sysfsChip(basePath, join(basePath, name)))
  } catch (error) {
    const no_device = 'Remove base_path to use the character device.'
    throw fromErrno(error, basePath, { ...FIXES, no_device })
  }
}
