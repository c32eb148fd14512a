import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { bootSim } from '../test/bench.js'
import { serveHttp } from './http.js'

const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: {
    protocolVersion: '2025-03-26',
    capabilities: {},
    clientInfo: { name: 'a', version: '1' },
  },
})
const CALL = '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"device_list"}}'

async function serve(options) {
  const bench = await bootSim()
  const { url, close } = await serveHttp(bench.claw, { port: 0, token: 'secret', ...options })
  onTestFinished(close)
  const send = (given = {}, { body = INITIALIZE, path = '/mcp', method = 'POST' } = {}) =>
    new Promise((resolve, reject) => {
      const headers = {
        authorization: 'Bearer secret',
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        ...given,
      }
      request(new URL(path, url), { method, headers, agent: false }, async (response) => {
        const session = { 'mcp-session-id': response.headers['mcp-session-id'] }
        resolve({ status: response.statusCode, session, body: await text(response) })
      })
        .on('error', reject)
        .end(body)
    })
  return { ...bench, url, send }
}

test('it listens on loopback, and every request needs the token', async () => {
  const { url, send, calls } = await serve()
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/)
  const { status, session } = await send({ authorization: 'bearer secret' })
  expect(status).toBe(200)
  for (const authorization of ['', 'Bearer', 'Bearer secre', 'Bearer secrets', 'Basic secret']) {
    expect((await send({ authorization, ...session }, { body: CALL })).status).toBe(401)
  }
  expect(calls).toEqual([])
})

test('a foreign Host or Origin is refused even with the token, unless it was allowed', async () => {
  const { send } = await serve({ allowedHosts: ['https://Bench.example:8443/'] })
  for (const [headers, status] of [
    [{ host: 'other.example' }, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:6274' }, 200],
    [{ host: 'bench.example', origin: 'https://bench.example' }, 200],
  ]) {
    expect([headers, (await send(headers)).status]).toEqual([headers, status])
  }
})

test('a request past 4 MiB is refused, whether or not it declares its length', async () => {
  const { send } = await serve()
  const refusal = { status: 413, body: expect.stringContaining('4 MiB') }
  const padded = (bytes) => ({ body: INITIALIZE.padEnd(bytes) })
  expect(await send({ 'content-length': 2 ** 22 + 1 })).toMatchObject(refusal)
  expect(await send({ 'transfer-encoding': 'chunked' }, padded(2 ** 22 + 1))).toMatchObject(refusal)
  expect((await send({}, padded(2 ** 22))).status).toBe(200)
})

test('a wrong path, body or session is told what to do', async () => {
  const { send } = await serve()
  const refusal = (status, fix) => ({ status, body: expect.stringContaining(fix) })
  expect(await send({}, { path: '/sse' })).toMatchObject(refusal(404, '/mcp'))
  expect(await send({}, { body: '{' })).toMatchObject(refusal(400, 'JSON-RPC'))
  expect(await send({}, { body: CALL })).toMatchObject(refusal(400, 'Initialize'))
  expect(await send({ 'mcp-session-id': 'x' }, { body: CALL })).toMatchObject(
    refusal(404, 'Initialize'),
  )
})

test('each session is its own client, and past 256 the least used one ends', async () => {
  const { send, calls } = await serve()
  const [kept, idle] = [(await send()).session, (await send()).session]
  for (const session of [idle, kept]) await send(session, { body: CALL })
  expect(calls.map(({ client }) => client)).toEqual(['a#http2', 'a#http1'])

  for (let opened = 2; opened <= 256; opened++) await send()
  expect((await send(kept, { body: CALL })).status).toBe(200)
  expect((await send(idle, { body: CALL })).status).toBe(404)
})

test('requests that are refused end no session', async () => {
  const { send } = await serve()
  const { session } = await send()
  for (let count = 0; count < 256; count++) {
    expect((await send({ accept: 'text/html' })).status).toBe(406)
  }
  expect((await send(session, { body: CALL })).status).toBe(200)
})

test('results have the form that was asked for', async () => {
  const { send } = await serve({ results: 'text' })
  const { body } = await send((await send()).session, { body: CALL })
  expect(body).toContain('sim0')
  expect(body).not.toContain('structuredContent')
})

test('it will not start without a token, or on a port that is taken', async () => {
  const { claw, url } = await serve()
  await expect(serveHttp(claw, { port: 0, token: '' })).rejects.toThrow('token')
  await expect(serveHttp(claw, { port: 0, token: 'a', operatorToken: 'a' })).rejects.toThrow(
    'differ',
  )
  await expect(
    serveHttp(claw, { port: Number(new URL(url).port), token: 'a' }),
  ).rejects.toMatchObject({
    code: 'busy',
  })
})

test('serial bytes are unread again if a cancel crosses their answer', async () => {
  const { send } = await serve()
  const { session } = await send()
  const post = (message) => send(session, { body: JSON.stringify({ jsonrpc: '2.0', ...message }) })
  const call = async (id, name, args) =>
    (await post({ id, method: 'tools/call', params: { name, arguments: args } })).body
  await call(2, 'serial_write', { text: 'AT', newline: 'cr', confirm: true })
  expect(await call(3, 'serial_read', { until: ['OK'] })).not.toContain('isError')
  await post({ method: 'notifications/cancelled', params: { requestId: 3 } })
  const again = { until: ['OK'], timeout_ms: 0 }
  expect(await call(4, 'serial_read', again)).not.toContain('isError')
  expect(await call(5, 'serial_read', again)).toContain('isError')
})
