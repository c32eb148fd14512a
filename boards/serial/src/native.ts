import type { OpenLine } from './line.js'
import { openPosixLine } from './posix-line.js'
import { isTcp } from './tcp-address.js'
import { openTcpLine } from './tcp-line.js'
import { openWindowsLine } from './windows-line.js'

const openLocalLine: OpenLine = process.platform === 'win32' ? openWindowsLine : openPosixLine

export const openLine: OpenLine = (path, state, listener) =>
  isTcp(path) ? openTcpLine(path, listener) : openLocalLine(path, state, listener)
