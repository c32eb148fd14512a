import { expect, test } from 'vitest'
import { Events } from './events.js'

test('a waiting reader of one type loses nothing to a flood of another', async () => {
  const events = new Events()
  const reader = events.read({ types: ['lock'] })[Symbol.asyncIterator]()
  const first = reader.next()
  for (let count = 0; count < 5000; count++) events.emit('call_started', {})
  events.emit('lock', { state: 'held' })
  events.emit('lock', { state: 'free' })
  events.close()
  expect((await first).value).toMatchObject({ type: 'lock', state: 'held', seq: 5001 })
  expect((await reader.next()).value).toMatchObject({ state: 'free', seq: 5002 })
  expect((await reader.next()).done).toBe(true)
})
