import { setImmediate } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { OrderedStream } from './ordered-stream.js'

/** Two ends, and the frames that are on their way between them. */
function createPair(maxFrameBytes = 20) {
  const flying = []
  const end = (side, other) => {
    const send = (frame) => flying.push(() => ends[other].receive(frame))
    const stream = new OrderedStream({ send, maxFrameBytes }, side)
    const chunks = []
    stream.on('data', (chunk) => chunks.push(chunk))
    return Object.assign(stream, { text: () => String(Buffer.concat(chunks)) })
  }
  const ends = { caller: end('caller', 'bench'), bench: end('bench', 'caller') }
  const deliver = () => {
    while (flying.length > 0) flying.shift()()
  }
  const tick = (count, ...streams) => {
    for (; count > 0; count--) for (const stream of streams) stream.tick()
  }
  return { ...ends, flying, deliver, tick }
}

const step = fc.oneof(
  fc.record({ write: fc.constantFrom('caller', 'bench'), text: fc.string({ maxLength: 30 }) }),
  fc.record({ fate: fc.constantFrom('arrives', 'is lost', 'is repeated'), at: fc.nat() }),
)

test('bytes arrive once and in order, whichever frames are lost, repeated or overtaken', () =>
  fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 80, size: 'max' }), async (steps) => {
      const pair = createPair()
      const { caller, bench, flying } = pair
      const written = { caller: '', bench: '' }
      for (const { write, text, fate, at } of steps) {
        if (write) {
          written[write] += text
          pair[write].write(text)
        } else if (flying.length > 0) {
          const arrive = flying[at % flying.length]
          if (fate !== 'is repeated') flying.splice(at % flying.length, 1)
          if (fate !== 'is lost') arrive()
        }
      }
      for (let round = 0; round < 3; round++) {
        pair.tick(1, caller, bench)
        pair.deliver()
      }
      await setImmediate()
      expect({ caller: bench.text(), bench: caller.text() }).toEqual(written)
    }),
  ))

test('an idle stream stays open, and a bench ends one that has been silent for 15 s', () => {
  const { caller, bench, deliver, tick } = createPair()
  for (let second = 0; second < 60; second++) {
    tick(1, caller, bench)
    deliver()
  }
  tick(15, bench)
  expect(bench.destroyed).toBe(false)
  tick(1, bench)
  expect(bench.destroyed).toBe(true)
  deliver()
  expect(caller.destroyed).toBe(true)
})

test('a caller does not give up while a call that it has sent could still be run', () => {
  const { caller, tick } = createPair()
  tick(20, caller)
  caller.write('a call')
  tick(20, caller)
  expect(caller.destroyed).toBe(false)
  tick(2, caller)
  expect(caller.destroyed).toBe(true)
})

test('a writer waits while a mebibyte is unacknowledged', async () => {
  const { caller, bench, flying, deliver } = createPair(2 ** 19)
  for (let count = 0; count < 12; count++) caller.write('x'.repeat(2 ** 18))
  expect(flying).toHaveLength(4)
  deliver()
  await setImmediate()
  expect(bench.text()).toHaveLength(3 * 2 ** 20)
})

test('what was sent just before the end is still read', async () => {
  const { caller, bench, deliver } = createPair()
  caller.write('stop')
  caller.destroy()
  deliver()
  await setImmediate()
  expect([bench.text(), bench.destroyed]).toEqual(['stop', true])
})
