import { constants } from 'node:os'
import { getSystemErrorMap } from 'node:util'
import { ClawError, type ErrorCode } from '@claw/core'

/** What the user can do about each kind of failure, on one kind of device. */
export type Fixes = Partial<Record<ErrorCode, string>>

/** What each errno means for any device node. */
const CODES: Record<string, [code: ErrorCode, state: string]> = {
  ENOENT: ['no_device', 'does not exist'],
  EACCES: ['permission', 'cannot be opened by this user'],
  EPERM: ['permission', 'cannot be opened by this user'],
  EBUSY: ['busy', 'is held by a driver or another program'],
  ENODEV: ['disconnected', 'has gone'],
  ENXIO: ['disconnected', 'has gone'],
  ESHUTDOWN: ['disconnected', 'has gone'],
  EIO: ['bus_fault', 'failed the transfer'],
  EPROTO: ['bus_fault', 'failed the transfer'],
  EBADMSG: ['bus_fault', 'failed the transfer'],
  EREMOTEIO: ['bus_fault', 'got no acknowledgement from the chip'],
  EAGAIN: ['bus_fault', 'lost the bus'],
  ETIMEDOUT: ['bus_fault', 'timed out on the wire'],
  EINVAL: ['unsupported', 'refused the request'],
  EMSGSIZE: ['unsupported', 'cannot carry that many bytes'],
  ENOTSUP: ['unsupported', 'cannot do that'],
  ENOTTY: ['unsupported', 'is not that kind of device, or the kernel is too old'],
}

/** The name of an errno of either sign. Neither libuv's table nor Node's has them all. */
export function nameErrno(errno: number): string {
  const number = Math.abs(errno)
  return (
    getSystemErrorMap().get(-number)?.[0] ??
    Object.entries(constants.errno).find(([, value]) => value === number)?.[0] ??
    `errno ${number}`
  )
}

/**
 * The errno of a failed system call, such as "EREMOTEIO", or "" for any other error. Use this and
 * not `code`, which an addon leaves empty for EREMOTEIO, ESHUTDOWN and others.
 */
export function errnoOf(thrown: unknown): string {
  const { code, errno } = Object(thrown) as NodeJS.ErrnoException
  return typeof errno === 'number' ? nameErrno(errno) : (code ?? '')
}

/**
 * A failed system call on `path` as one of claw's errors, with the caller's fix for that code.
 * Any other error passes through `ClawError.from`.
 */
export function fromErrno(thrown: unknown, path: string, fixes: Fixes = {}): ClawError {
  const errno = errnoOf(thrown)
  const isSystemError = typeof Object(thrown).errno === 'number'
  const known = CODES[errno] ?? (isSystemError ? (['internal', 'failed'] as const) : undefined)
  if (!known) return ClawError.from(thrown)
  const [code, state] = known
  return new ClawError(code, `${path} ${state} (${errno}). ${fixes[code] ?? ''}`.trimEnd())
}
