import { ClawError } from '@claw/core'
import { expect, test } from 'vitest'
import { errnoOf, fromErrno } from './errno.js'

/** What node::ErrnoException makes of an errno that it has no name for. The numbers are Linux's. */
const fromAddon = (errno) => Object.assign(new Error(', failed'), { errno, code: '' })

test.each([
  [121, 'EREMOTEIO'],
  [-121, 'EREMOTEIO'],
  [108, 'ESHUTDOWN'],
  [74, 'EBADMSG'],
  [95, 'ENOTSUP'],
  [524, 'errno 524'],
])('errno %d is %s', (errno, name) => {
  expect(errnoOf(fromAddon(errno))).toBe(name)
})

test.each([
  [121, 'bus_fault', '/dev/x got no acknowledgement from the chip (EREMOTEIO).'],
  [108, 'disconnected', '/dev/x has gone (ESHUTDOWN).'],
  [524, 'internal', '/dev/x failed (errno 524).'],
])("an addon's errno %d is %s, and the message names the device", (errno, code, message) => {
  expect(fromErrno(fromAddon(errno), '/dev/x')).toMatchObject({ code, message })
})

test("one of claw's own errors passes through", () => {
  const error = new ClawError('busy', 'it is in use.')
  expect(fromErrno(error, '/dev/x')).toBe(error)
})
