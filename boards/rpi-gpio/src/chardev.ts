import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs'
import { ClawError, type Level } from '@claw/core'
import { fromErrno, ioctlSync, onReadable } from '@claw/posix'
import { type Chip, type EdgeListener, FIXES, type Line } from './chip.js'

// From linux/gpio.h. Its structs have the same layout on 32-bit and 64-bit systems.
const GPIO_GET_CHIPINFO_IOCTL = 0x8044b401
const GPIO_V2_GET_LINEINFO_IOCTL = 0xc100b405
const GPIO_V2_GET_LINE_IOCTL = 0xc250b407
const GPIO_V2_LINE_SET_CONFIG_IOCTL = 0xc110b40d
const GPIO_V2_LINE_GET_VALUES_IOCTL = 0xc010b40e
const GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES = 2
const GPIO_V2_LINE_EVENT_RISING_EDGE = 1
const GPIO_MAX_NAME_SIZE = 32

const FLAG = { input: 1 << 2, output: 1 << 3, bothEdges: (1 << 4) | (1 << 5) }
const BIAS = { up: 1 << 8, down: 1 << 9, none: 1 << 10 }

// Each struct's size, and where its members lie.
const CHIP_INFO = { size: 68, label: 32, lines: 64 }
const LINE_INFO = { size: 256, name: 0, consumer: 32, offset: 64, flags: 72 }
const REQUEST = { size: 592, offsets: 0, consumer: 256, numLines: 560, fd: 588 }
const CONFIG = { size: 272, flags: 0, numAttrs: 8, attrId: 32, attrValues: 40, attrMask: 48 }
const VALUES = { size: 16, bits: 0, mask: 8 }
const EVENT = { size: 48, timestampNs: 0, id: 8 }

const nameAt = (struct: Buffer, at: number) =>
  struct.toString('utf8', at, at + GPIO_MAX_NAME_SIZE).replace(/\0.*/s, '')

function withChip<T>(path: string, use: (fd: number) => T): T {
  let fd: number | undefined
  try {
    fd = openSync(path, 'r+')
    return use(fd)
  } catch (error) {
    throw fromErrno(error, path, FIXES)
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

function lineInfo(chipFd: number, offset: number) {
  const info = Buffer.alloc(LINE_INFO.size)
  info.writeUInt32LE(offset, LINE_INFO.offset)
  ioctlSync(chipFd, GPIO_V2_GET_LINEINFO_IOCTL, info)
  return {
    name: nameAt(info, LINE_INFO.name),
    consumer: nameAt(info, LINE_INFO.consumer),
    isOutput: (info.readUInt32LE(LINE_INFO.flags) & FLAG.output) !== 0,
  }
}

/** The error for a line that is taken. Only the character device can say by whom. */
export function busyLine(path: string, offset: number): ClawError {
  const { consumer } = withChip(path, (fd) => lineInfo(fd, offset))
  const pid = /^claw:(\d+)$/.exec(consumer)?.[1]
  const holder = pid
    ? `another claw (process ${pid}). To share the bench, run "claw serve".`
    : `${consumer ? JSON.stringify(consumer) : 'a driver'}. Stop that program or driver, or use another pin.`
  return new ClawError('busy', `line ${offset} is held by ${holder}`, { changed: false })
}

function takeLine(chipFd: number, offset: number): number {
  // With neither direction flag, the kernel leaves the line as it is.
  const request = Buffer.alloc(REQUEST.size)
  request.writeUInt32LE(offset, REQUEST.offsets)
  request.write(`claw:${process.pid}`, REQUEST.consumer)
  request.writeUInt32LE(1, REQUEST.numLines)
  ioctlSync(chipFd, GPIO_V2_GET_LINE_IOCTL, request)
  return request.readInt32LE(REQUEST.fd)
}

function configure(fd: number, flags: number, level?: Level): void {
  const config = Buffer.alloc(CONFIG.size)
  config.writeUInt32LE(flags, CONFIG.flags)
  if (level !== undefined) {
    config.writeUInt32LE(1, CONFIG.numAttrs)
    config.writeUInt32LE(GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES, CONFIG.attrId)
    config.writeUInt32LE(level, CONFIG.attrValues)
    config.writeUInt32LE(1, CONFIG.attrMask)
  }
  ioctlSync(fd, GPIO_V2_LINE_SET_CONFIG_IOCTL, config)
}

function readEvent(fd: number, listener: EdgeListener): void {
  const event = Buffer.alloc(EVENT.size)
  try {
    readSync(fd, event)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') listener.onFault(error)
    return
  }
  const rose = event.readUInt32LE(EVENT.id) === GPIO_V2_LINE_EVENT_RISING_EDGE
  listener.onEdge(rose ? 1 : 0, event.readBigUInt64LE(EVENT.timestampNs))
}

/** A configuration with no bias flag leaves the pull as it is, so only `pull` sends one. */
function createLine(fd: number, wasOutput: boolean): Line {
  let flags = wasOutput ? FLAG.output : FLAG.input

  function become(next: number, level?: Level) {
    configure(fd, next, level)
    flags = next
  }

  const line: Line = {
    isOutput: () => flags === FLAG.output,
    read() {
      const values = Buffer.alloc(VALUES.size)
      values.writeUInt32LE(1, VALUES.mask)
      ioctlSync(fd, GPIO_V2_LINE_GET_VALUES_IOCTL, values)
      return values.readUInt8(VALUES.bits) ? 1 : 0
    },
    drive: (level) => become(FLAG.output, level),
    makeInput: () => become(FLAG.input),
    pull: (pull) => configure(fd, flags | BIAS[pull], line.isOutput() ? line.read() : undefined),
    watch(listener) {
      become(FLAG.input | FLAG.bothEdges)
      const stop = onReadable(fd, () => readEvent(fd, listener))
      return () => {
        stop()
        line.makeInput()
      }
    },
    release: () => closeSync(fd),
  }
  return line
}

/** Asks the chip what it is, which disturbs none of its lines. */
export function chardevChip(path: string): Chip {
  const info = Buffer.alloc(CHIP_INFO.size)
  withChip(path, (fd) => ioctlSync(fd, GPIO_GET_CHIPINFO_IOCTL, info))
  const lineCount = info.readUInt32LE(CHIP_INFO.lines)
  return {
    path,
    label: nameAt(info, CHIP_INFO.label),
    lineCount,
    lineNames: () =>
      withChip(path, (fd) => Array.from({ length: lineCount }, (_, at) => lineInfo(fd, at).name)),
    request: (offset) =>
      withChip(path, (fd) => {
        const { isOutput } = lineInfo(fd, offset)
        try {
          return createLine(takeLine(fd, offset), isOutput)
        } catch (error) {
          throw (error as NodeJS.ErrnoException).code === 'EBUSY' ? busyLine(path, offset) : error
        }
      }),
    identity: () => statSync(path, { throwIfNoEntry: false })?.ino,
  }
}

/** Links are left out: Raspberry Pi OS adds gpiochip4 as one on a Pi 5. */
export const chardevChips = (): Chip[] =>
  readdirSync('/dev', { withFileTypes: true })
    .filter((entry) => /^gpiochip\d+$/.test(entry.name) && entry.isCharacterDevice())
    .map(({ name }) => chardevChip(`/dev/${name}`))
