// The frame's layout and EXC_RETURN are from the Armv7-M Architecture Reference Manual, B1.5.6 to B1.5.8.
import { expect, test } from 'vitest'
import { SparseMemory } from '../sim/memory.js'
import { findExceptionFrame } from './exception-frame.js'

const SP = 0x2000_1000
const [PC, THUMB] = [0x0800_0100, 1 << 24]
const frameOf = (xpsr = THUMB) => [10, 11, 12, 13, 14, 0x0800_0201, PC, xpsr]

function search(lr, stack) {
  const memory = new SparseMemory([])
  memory.writeWords(SP, ...stack)
  const core = { sp: SP, lr, pc: 0x0800_0300, xpsr: THUMB | 3 }
  const read = async (address, len) => memory.read(address, len)
  return findExceptionFrame(core, read, { alignsStack: true, isAtEntry: false })
}

test.each([
  ['a plain frame', 0xffff_fff9, frameOf(), 32],
  ['a frame with floating-point registers', 0xffff_ffe9, frameOf(), 104],
  ['a frame that was realigned', 0xffff_fff9, frameOf(THUMB | (1 << 9)), 36],
  ['a fault inside an interrupt', 0xffff_fff1, frameOf(THUMB | 15), 32],
  ['a handler that has called a function', 0x0800_0305, [0, 0, 7, 0xffff_fff9, ...frameOf()], 48],
])('it finds the registers from before %s', async (_, lr, stack, bytes) => {
  expect((await search(lr, stack)).registers).toMatchObject({ r0: 10, pc: PC, sp: SP + bytes })
})

test('it does not guess when EXC_RETURN or the frame is gone', async () => {
  expect((await search(0x0800_0305, frameOf())).problem).toContain('EXC_RETURN')
  expect((await search(0xffff_fff9, [])).problem).toContain('no exception frame')
})
