import fc from 'fast-check'
import { expect, test } from 'vitest'
import { frame, PacketReader } from './packet.js'

const latin1 = (text) => Buffer.from(text, 'latin1')
const read = (text) => new PacketReader().push(latin1(text))
const wire = fc.string({ unit: fc.constantFrom(...'$#*}+-\x03\x00\xff 0a]'), maxLength: 60 })

// Runs and escapes, by the rules in the GDB manual's appendix on the remote protocol.
test.each([
  ['$OK#9a', 'OK'],
  ['$0* #7a', '0000'],
  ['$}]#DA', '}'],
])('%s is %s', (text, payload) => {
  expect(read(text)).toEqual([{ kind: 'packet', payload }])
})

test('any payloads come through, after noise and wherever the stream is cut', () => {
  fc.assert(
    fc.property(fc.array(wire), fc.nat(), (payloads, cut) => {
      const bytes = latin1(`banner${payloads.map(frame).join('+')}`)
      const [reader, at] = [new PacketReader(), cut % bytes.length]
      const events = [...reader.push(bytes.subarray(0, at)), ...reader.push(bytes.subarray(at))]
      const packets = events.filter(({ kind }) => kind === 'packet')
      expect(packets.map(({ payload }) => payload)).toEqual(payloads)
    }),
  )
})

test('a packet with one changed byte is never taken', () => {
  const hex = fc.stringMatching(/^[\da-f]{1,40}$/)
  fc.assert(
    fc.property(hex, fc.nat(), fc.constantFrom(...'ghz*}\x00'), (payload, position, other) => {
      const characters = [...frame(payload)]
      characters[1 + (position % payload.length)] = other
      expect(read(characters.join(''))).toEqual([{ kind: 'corrupt' }])
    }),
  )
})

test('after any rubbish, the next packet is read', () => {
  fc.assert(
    fc.property(wire, (rubbish) => {
      expect(read(`${rubbish}$OK#9a`).at(-1)).toEqual({ kind: 'packet', payload: 'OK' })
    }),
  )
})

test('a packet with no end is dropped', () => {
  expect(read(`$${'0'.repeat(2 ** 20 + 2)}`)).toEqual([{ kind: 'corrupt' }])
})
