import { lastError, libc } from './libc.js'

const LOCK_EX = 2
const LOCK_NB = 4
const LOCK_UN = 8

/**
 * Takes an exclusive flock without waiting, and returns false if another holds it. It lasts until
 * the descriptor is closed or the process ends, however that happens. Linux and macOS.
 */
export function tryLock(fd: number): boolean {
  if (libc().flock(fd, LOCK_EX | LOCK_NB) === 0) return true
  const error = lastError('flock')
  if (error.code === 'EAGAIN') return false
  throw error
}

export function unlock(fd: number): void {
  libc().flock(fd, LOCK_UN)
}
