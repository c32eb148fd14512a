import { expect, onTestFinished, test, vi } from 'vitest'
import { explain, joinGroup } from './port-errors.js'

// The messages are those of the binding's serialport_unix.cpp and serialport_win.cpp.
test.each([
  ['Error Resource temporarily unavailable Cannot lock port', 'busy', /claw serve/],
  ['Error: Device or resource busy, cannot open /nowhere', 'busy', /another program/],
  ['Opening COM3: Access denied', 'busy', /another program/],
  ['Error: Permission denied, cannot open /nowhere', 'permission', /group/],
  ['Error: No such file or directory, cannot open /nowhere', 'no_device', /Plug it in/],
  ['Opening COM3: File not found', 'no_device', /Plug it in/],
  ['Opening COM3: Unknown error code 3', 'no_device', /Plug it in/],
  ['Open (SetCommState): The parameter is incorrect', 'unsupported', /line settings/],
])('"%s" is %s', (message, code, fix) => {
  const error = explain(new Error(message), '/nowhere', 'open')
  expect(error).toMatchObject({ code, message: expect.stringMatching(fix) })
})

test.each([
  ['Error: Inappropriate ioctl for device, cannot set', 'unsupported'],
  ['Error: Not a tty, cannot set', 'unsupported'],
  ['Update (SetCommState): The parameter is incorrect', 'unsupported'],
  ['Error: Invalid argument calling ioctl(.., IOSSIOSPEED, 7 )', 'unsupported'],
  ['Error: Input/output error, cannot set', 'disconnected'],
  ['Error: Input/output error setting custom baud rate of 4098', 'disconnected'],
  ['Error: Input/output error, cannot get baud rate', 'disconnected'],
  ['Error: Input/output error, cannot drain', 'disconnected'],
  ['Writing to COM port (WriteFileEx): Access denied', 'disconnected'],
])('on an open port, "%s" is %s', (message, code) => {
  expect(explain(new Error(message), '/nowhere', 'use').code).toBe(code)
})

test('on Windows, where claw serve does not run, a busy port does not recommend it', () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32')
  onTestFinished(() => platform.mockRestore())
  expect(explain(new Error('Opening COM3: Access denied'), 'COM3', 'open').message).toBe(
    'COM3 is in use by another program. Close that.',
  )
})

test("a lack of permission names the port's own group, but never root's", () => {
  const groups = 'root:x:0:\ndialout:x:20:pi\nuucp:x:986:'
  expect(joinGroup(986, groups)).toContain('sudo usermod -aG uucp $USER')
  expect(joinGroup(0, groups)).toContain('udev rule')
})
