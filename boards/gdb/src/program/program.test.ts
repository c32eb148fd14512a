import fc from 'fast-check'
import { expect, test } from 'vitest'
import { AT, ELF } from '../../test/bench.js'
import { parseProgram } from './program.js'
import { answer } from './read-only-stub.js'

const refusal = expect.objectContaining({ code: 'invalid_argument' })

test('a file that is cut anywhere is refused', () => {
  fc.assert(
    fc.property(fc.nat(ELF.length - 1), (length) => {
      expect(() => parseProgram(ELF.subarray(0, length), 'a.elf')).toThrow(refusal)
    }),
  )
})

test('a damaged file is read or refused, and nothing else', () => {
  // The headers are at the start, and the symbols and the section table at the end.
  const offset = fc.oneof(fc.nat(0x74), fc.integer({ min: ELF.length - 2000, max: ELF.length - 1 }))
  const damage = fc.array(fc.tuple(offset, fc.nat(255)), { minLength: 1, maxLength: 8 })
  fc.assert(
    fc.property(damage, (changes) => {
      const content = Buffer.from(ELF)
      for (const [at, byte] of changes) content[at] = byte
      try {
        parseProgram(content, 'a.elf').symbols.functionAt(AT.crash)
      } catch (error) {
        expect(error).toEqual(refusal)
      }
    }),
    { numRuns: 500 },
  )
})

test("a Cortex-A's file is refused", () => {
  // Tag_CPU_arch_profile (7) is "M".
  const content = Buffer.from(ELF)
  content.write('A', content.indexOf('\x07M', content.indexOf('aeabi')) + 1)
  expect(() => parseProgram(content, 'a.elf')).toThrow('a.elf is built for a Cortex-A')
})

test.each([
  'M20000000,1:00',
  'X20000000,1:0',
  'P0=09000000',
  'G00',
  'c',
  's',
  'Z1,0,2',
  'm40004404,4',
])("GDB's %s is refused, and reaches no memory", async (packet) => {
  const reads = []
  const read = async (address, len) => Buffer.alloc(len, reads.push(address))
  expect(await answer(packet, { registers: {}, read })).toBe('E01')
  expect(await answer('m20000000,2', { registers: {}, read })).toBe('0101')
})
