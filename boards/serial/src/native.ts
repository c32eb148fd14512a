import type { OpenLine } from './line.js'
import { openPosixLine } from './posix-line.js'
import { openWindowsLine } from './windows-line.js'

export const openLine: OpenLine = process.platform === 'win32' ? openWindowsLine : openPosixLine
