import { createRequire } from 'node:module'
import { getSystemErrorMap } from 'node:util'
import type Koffi from 'koffi'
import { nameErrno } from './errno.js'

function bind() {
  const koffi: typeof Koffi = createRequire(import.meta.url)('koffi')
  // The process's own symbols, so that glibc, musl and macOS need no library names.
  const self = koffi.load(null)
  return {
    koffi,
    // ioctl is variadic, which koffi cannot call asynchronously. Linux passes the third argument
    // the same way in either form.
    ioctlWithValue: self.func('int ioctl(int, unsigned long, unsigned long)'),
    ioctlWithStruct: self.func('int ioctl(int, unsigned long, void *)'),
    flock: self.func('int flock(int, int)'),
  }
}

let bound: ReturnType<typeof bind> | undefined

/** koffi costs 16 ms to load, so it waits for the first call. */
export function libc(): ReturnType<typeof bind> {
  bound ??= bind()
  return bound
}

/** The failure of the call that just returned, shaped like those of `node:fs`. */
export function lastError(syscall: string): NodeJS.ErrnoException {
  const errno = -libc().koffi.errno()
  const code = nameErrno(errno)
  const meaning = getSystemErrorMap().get(errno)?.[1] ?? 'unknown error'
  return Object.assign(new Error(`${code}: ${meaning}, ${syscall}`), { code, errno, syscall })
}
