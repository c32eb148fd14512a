import { expect, test, vi } from 'vitest'
import { openWindowsLine } from './windows-line.js'

const STATE = { baud: 115_200, dataBits: 8, parity: 'none', stopBits: 1, flowControl: 'none' }

/**
 * A COM port under the calls of the binding's serialport_win.cpp. Its `open` stores RTS off, and DTR
 * as `hupcl` says, in the port's DCB. Its `update` applies that DCB again. Wine does not model this.
 */
async function openCom(lines) {
  const wire = { reads: [], written: [] }
  async function open(openOptions) {
    const applyDcb = ({ baudRate }) =>
      Object.assign(wire, { baudRate, dtr: openOptions.hupcl, rts: false })
    applyDcb(openOptions)
    const set = async ({ dtr, rts }) => Object.assign(wire, { dtr, rts })
    return { fd: 1, isOpen: true, openOptions, set, update: async (options) => applyDcb(options) }
  }
  const addon = {
    read: (_fd, into, _offset, _length, done) => wire.reads.push({ into, done }),
    write: (_fd, bytes, done) => bytes.length > 0 && wire.written.push(bytes) && done(null),
  }
  const listener = { onData: vi.fn(), onHangUp: vi.fn() }
  const driver = { binding: { open }, addon }
  const line = await openWindowsLine('COM3', { ...STATE, ...lines }, listener, driver)
  return { line, wire, listener }
}

test.each([
  { dtr: true, rts: true },
  { dtr: false, rts: true },
  { dtr: false, rts: false },
])('a new baud rate leaves the lines at %o', async (lines) => {
  const { line, wire } = await openCom({ dtr: true, rts: true })
  await line.set({ ...lines, brk: false })
  await line.configure({ ...STATE, ...lines, baud: 9600 })
  expect(wire).toMatchObject({ ...lines, baudRate: 9600 })
})

test('a write of nothing ends, though the addon would never call back', async () => {
  const { line, wire } = await openCom({ dtr: true, rts: true })
  await line.write(Buffer.alloc(0))
  await line.write(Buffer.from('a'))
  expect(wire.written).toEqual([Buffer.from('a')])
})

test('a read that fails is a hang-up', async () => {
  const { wire, listener } = await openCom({ dtr: true, rts: true })
  wire.reads[0].done(new Error('Reading from COM port (ReadIOCompletion): Operation aborted'))
  await vi.waitFor(() => expect(listener.onHangUp).toHaveBeenCalledOnce())
})
