import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ReceiveBuffer } from './receive-buffer.js'

test('any read gives the bytes at its cursor, and counts those that have left', () => {
  const chunks = fc.array(fc.uint8Array({ maxLength: 40 }))
  const size = fc.integer({ min: 1, max: 32 })
  fc.assert(
    fc.property(size, chunks, fc.nat(150), size, (sizeBytes, arrivals, cursor, maxBytes) => {
      const buffer = new ReceiveBuffer(sizeBytes)
      for (const chunk of arrivals) buffer.append(Buffer.from(chunk))
      const all = Buffer.concat(arrivals)
      const lost = Math.max(0, all.length - sizeBytes - cursor)
      const start = Math.min(cursor + lost, all.length)
      const bytes = all.subarray(start, start + maxBytes)
      expect(buffer.peek(cursor, maxBytes)).toEqual({ bytes, cursor: start + bytes.length, lost })
    }),
  )
})
