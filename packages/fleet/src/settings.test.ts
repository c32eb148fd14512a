import { readdirSync } from 'node:fs'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { createServerConfig, joinFleet, lockAnyBench } from './index.js'
import { readLogin } from './login.js'

test.each([
  [{ benches: ['a.b'] }, "not a bench's name"],
  [{ benches: ['*'] }, "not a bench's name"],
  [{ users: ['../alice'] }, "not a user's name"],
  [{ operators: ['Alice'] }, 'named twice'],
  [{ users: [] }, 'at least one'],
  [{ listen: '4222"\nx' }, 'where to listen'],
  [{ tls: { cert: 'a\nb', key: 'k' } }, 'control character'],
])('a server config for %j is refused before any key is made', (options, message) => {
  const keys = createFolder()
  const given = { benches: ['b1'], users: ['alice'], keys, ...options }
  expect(() => createServerConfig(given)).toThrow(message)
  expect(readdirSync(keys)).toEqual([])
})

test.each([
  [{}, 'say where the fleet is'],
  [{ nats: 'http://alice:secret@hub' }, /^"http:\/\/hub" is not a NATS server's URL/],
  [{ nats: 'nats://alice:100%@hub' }, '%25'],
  [{ nats: 'nats://hub', creds: 'absent.nk' }, 'cannot read'],
  [{ nats: 'nats://hub', creds: 'text.nk' }, 'holds no NATS credentials'],
])('the login %j is refused', (login, message) => {
  const cwd = createFolder({ 'text.nk': 'text' })
  expect(() => readLogin({ ...login, env: {}, cwd })).toThrow(message)
})

test('a login may name several servers, and one tls:// turns TLS on for all', () => {
  expect(readLogin({ env: { CLAW_NATS: 'nats://al:a,b@one:1, tls://two' } })).toEqual({
    user: 'al',
    options: { servers: ['one:1', 'two'], user: 'al', pass: 'a,b', tls: {} },
  })
})

test('a bad name or label is refused before a server is looked for', async () => {
  await expect(joinFleet({ bench: 'b1.>' })).rejects.toThrow("not a bench's name")
  await expect(lockAnyBench({ labels: { 'a b': 'c' } })).rejects.toThrow('not a label')
})
