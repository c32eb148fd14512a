import { expect, onTestFinished, test, vi } from 'vitest'
import { listen } from '../test/tcp-server.js'
import { openExchange } from './exchange.js'

const isComplete = (received) => received.includes('\n')

async function open(onData) {
  const server = await listen(onData)
  const exchange = await openExchange(server.url)
  onTestFinished(() => exchange.close())
  const ask = async (text, options = {}) =>
    String(await exchange.request(Buffer.from(text), { isComplete, timeoutMs: 20_000, ...options }))
  return { ...server, exchange, ask }
}

test('requests made together take turns, and each gets its whole reply', async () => {
  const { ask } = await open((bytes, socket) => {
    socket.write(bytes)
    setTimeout(() => socket.write('!\n'), 2)
  })
  expect(await Promise.all([ask('a'), ask('b'), ask('c')])).toEqual(['a!\n', 'b!\n', 'c!\n'])
})

test('the reply to a cancelled request is not given to the next', async () => {
  const cancel = new AbortController()
  let answer = () => {}
  const { ask } = await open((bytes, socket) => {
    answer = () => socket.write(`${bytes}\n`)
    if (cancel.signal.aborted) answer()
    else cancel.abort(new Error('cancelled'))
  })
  await expect(ask('first', { signal: cancel.signal })).rejects.toThrow('cancelled')
  const second = ask('second')
  answer()
  expect(await second).toBe('second\n')
})

test('a timeout has what arrived, and the late rest is dropped', async () => {
  const heard = []
  const { ask, sockets } = await open((bytes, socket) => {
    if (heard.push(bytes) > 1) socket.write('fresh\n')
    else socket.write('ha')
  })
  const failure = await ask('slow', { timeoutMs: 200 }).catch((error) => error)
  expect(failure).toMatchObject({ code: 'timeout', data: { hex: '6861' } })
  sockets[0].write('lf\n')
  expect(await ask('next')).toBe('fresh\n')
})

test('a request that is cancelled before its turn is never sent', async () => {
  let heard = ''
  const { ask } = await open((bytes, socket) => {
    heard += bytes
    socket.write('\n')
  })
  const cancel = new AbortController()
  const all = [ask('a'), ask('b', { signal: cancel.signal }), ask('c', { isComplete: undefined })]
  cancel.abort()
  await Promise.allSettled(all)
  await vi.waitFor(() => expect(heard).toBe('ac'))
})

test('a connection that closes ends the wait, and a dead server is named', async () => {
  const { ask, exchange, url, close } = await open((_, socket) => socket.end())
  await expect(ask('a')).rejects.toMatchObject({ code: 'disconnected' })
  expect(exchange.port.isOpen).toBe(false)
  close()
  await expect(openExchange(url)).rejects.toMatchObject({
    code: 'no_device',
    message: expect.stringContaining('refused'),
  })
})

test('a misspelt option, text for bytes, or no deadline is refused before any I/O', async () => {
  const onData = vi.fn()
  const { url, exchange, sockets } = await open(onData)
  await expect(openExchange(url, { baudRate: 9600 })).rejects.toThrow(/"baudRate".*baud/)
  const refusal = { code: 'invalid_argument' }
  await expect(exchange.request('a', { timeoutMs: 10 })).rejects.toMatchObject(refusal)
  await expect(exchange.request(Buffer.from('a'), { isComplete })).rejects.toMatchObject(refusal)
  await expect(
    exchange.request(Buffer.from('a'), { until: isComplete, timeoutMs: 10 }),
  ).rejects.toThrow(/no option "until"/)
  await expect(openExchange(url, { parity: 'E' })).rejects.toThrow(/parity.*none, even, odd/)
  await expect(openExchange({ path: url })).rejects.toThrow(/findPort returns/)
  expect(onData).not.toHaveBeenCalled()
  expect([...sockets].length).toBeLessThan(2)
})
