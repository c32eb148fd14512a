import { setImmediate } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { Clients } from './clients.js'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

test('a client that has left keeps its memory, and not its connection', async () => {
  const clients = new Clients(() => {})
  function visit() {
    const connection = new AbortController()
    const origin = { client: 'agent', caller: { id: 'agent', left: connection.signal } }
    clients.greet(origin)
    clients.memoryOf(origin).values.set('cursor', 7)
    connection.abort()
    return new WeakRef(connection.signal)
  }
  const signal = visit()
  await setImmediate()
  collectGarbage()
  expect(signal.deref()).toBeUndefined()
  expect(clients.memoryOf({ client: 'agent' }).values.get('cursor')).toBe(7)
})
