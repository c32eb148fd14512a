import { ClawError, type ErrorCode } from '@claw/core'

/** Linux's PATH_MAX. Resolving a longer path would only take time, and fail. */
const MAX_PATH_LENGTH = 4096

const BAD_PATH = ['invalid_argument', 'Check the path.'] as const
const NOT_ALLOWED = ['permission', 'Check the path.'] as const
const NO_ROOM = ['permission', 'Free some space, or choose another disk.'] as const

const FAILURES: Record<string, readonly [code: ErrorCode, fix: string]> = {
  EACCES: NOT_ALLOWED,
  EPERM: NOT_ALLOWED,
  EROFS: NOT_ALLOWED,
  ENOSPC: NO_ROOM,
  EDQUOT: NO_ROOM,
  EFBIG: NO_ROOM,
  EBUSY: ['busy', 'Close the program that has it open.'],
  EIO: ['disconnected', 'Check the disk.'],
  ENOENT: BAD_PATH,
  ENOTDIR: BAD_PATH,
  EISDIR: BAD_PATH,
  EINVAL: BAD_PATH,
  ELOOP: BAD_PATH,
  ENAMETOOLONG: BAD_PATH,
  ERR_INVALID_ARG_VALUE: BAD_PATH,
}

/** Runs `work` on a user's file, and turns the system's errors into ones that name the fix. */
export async function explained<T>(path: string, work: () => Promise<T>): Promise<T> {
  if (path.length > MAX_PATH_LENGTH) {
    const cause = `the path has ${path.length} characters, over the limit of ${MAX_PATH_LENGTH}.`
    throw new ClawError('invalid_argument', cause)
  }
  try {
    return await work()
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    const failure = FAILURES[code]
    if (!failure) throw error
    const cause = code === 'ENOENT' ? 'there is no such file or folder' : message.split(',')[0]
    throw new ClawError(failure[0], `${path}: ${cause}. ${failure[1]}`)
  }
}
