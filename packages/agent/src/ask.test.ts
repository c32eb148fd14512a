import { expect, test, vi } from 'vitest'
import { createBench } from '../test/bench.js'

const SCAN = { calls: [['i2c_scan']] }
const FULL = "The conversation no longer fits the model's context"
const refusal = (status, message, more = {}) => ({
  raw: { status, body: JSON.stringify({ error: { message, ...more } }) },
})
const geminiRefusal = (message) => ({
  raw: { status: 400, body: JSON.stringify([{ error: { code: 400, message } }]) },
})

test('the model gets the tools less confirm, and their output, and its answer is the result', async () => {
  const bench = await createBench([{ ...SCAN, text: 'Scanning.' }, { text: ' Four chips.\n' }])
  const events = []
  const result = await bench.ask({
    apiKey: ' secret\n',
    onRemark: (text) => events.push(text),
    onCall: (tool) => events.push(tool),
    onResult: (_tool, _args, { output }) => events.push(output),
  })
  const found = 'Found: 0x48, 0x50, 0x68, 0x76'
  expect(result).toMatchObject({ success: true, output: 'Four chips.' })
  expect(events).toEqual(['Scanning.', 'i2c_scan', found])
  expect(bench.endpoint.toolReplies()).toEqual([found])

  const [{ tools, messages, ...request }] = bench.endpoint.requests
  expect(request).toMatchObject({
    url: '/v1/chat/completions',
    authorization: 'Bearer secret',
    model: 'scripted',
  })
  expect(messages.at(-1)).toEqual({ role: 'user', content: 'do it' })
  expect(tools.map((tool) => tool.function.name)).toEqual(
    bench.claw.tools().map(({ name }) => name),
  )
  for (const tool of tools)
    expect(tool.function.parameters.properties).not.toHaveProperty('confirm')
})

test("Gemini's thought signature is sent back with its call", async () => {
  const call = {
    id: 'call_1',
    type: 'function',
    function: { name: 'i2c_scan', arguments: '{}' },
    extra_content: { google: { thought_signature: 'c2lnbmF0dXJl' } },
  }
  const choice = { message: { role: 'assistant', tool_calls: [call] }, finish_reason: 'tool_calls' }
  const body = JSON.stringify({ choices: [choice] })
  const bench = await createBench([{ raw: { status: 200, body } }, { text: 'Four chips.' }])
  expect((await bench.ask()).success).toBe(true)
  expect(bench.endpoint.requests[1].messages.at(-2).tool_calls).toEqual([call])
})

test('a model that never answers is stopped at the bound, and its calls are kept', async () => {
  const bench = await createBench([SCAN])
  const result = await bench.ask({ maxSteps: 3 })
  expect(result).toMatchObject({ code: 'timeout', error: expect.stringContaining('by step 3') })
  expect([bench.endpoint.requests.length, result.data.calls.length]).toEqual([3, 3])
})

test('wrong calls are shown, and go back to the model to be put right', async () => {
  const calls = [
    ['i2c_read', { addr: 0xa0 }],
    ['i2c_scam'],
    ['i2c_read', '{"addr'],
    ['i2c_scan', '[1]'],
  ]
  const bench = await createBench([{ calls }, { text: 'Sorry.' }])
  const { data } = await bench.ask()
  expect(data.calls.map(({ result }) => result.code)).toEqual([
    'invalid_argument',
    'unknown_tool',
    'invalid_argument',
    'invalid_argument',
  ])
  expect(bench.endpoint.toolReplies()).toHaveLength(4)
  expect(bench.endpoint.toolReplies().join()).toContain('the address is 0x50')
})

test.each([
  [refusal(401, 'Bad key secret'), 'permission', 'answered 401: Bad key [key]. Check the API key.'],
  [refusal(404, 'No such model'), 'invalid_argument', "No such model. Check the model's name"],
  [refusal(429, 'Slow down'), 'busy', 'Slow down. Try again later.'],
  [refusal(500, 'Broken'), 'protocol', 'answered 500: Broken. The server failed'],
  [refusal(503, 'Overloaded'), 'busy', 'Overloaded. The server is overloaded or still starting'],
  [refusal(402, 'Insufficient Balance'), 'permission', 'out of credit'],
  [refusal(429, 'Over quota', { code: 'insufficient_quota' }), 'permission', 'out of credit'],
  [refusal(400, 'Your credit balance is too low'), 'permission', 'out of credit'],
  [refusal(400, "This model's maximum context length is 8192 tokens"), 'protocol', FULL],
  [refusal(400, 'the request exceeds the available context size'), 'protocol', FULL],
  [refusal(400, 'prompt is too long: 213462 tokens > 200000 maximum'), 'protocol', FULL],
  [refusal(413, 'Request too large'), 'protocol', FULL],
  [geminiRefusal('The input token count (9) exceeds the maximum (8)'), 'protocol', `(8). ${FULL}`],
  [geminiRefusal('API key not valid'), 'permission', 'not valid. Check the API key.'],
  [refusal(400, 'gemma does not support tools'), 'protocol', 'can call tools'],
  [{ raw: { status: 200, body: '<html>' } }, 'protocol', 'not a chat completion'],
  [{ text: 'It is', finishReason: 'length' }, 'protocol', 'broke off (length)'],
  [{ ...SCAN, finishReason: 'length' }, 'protocol', 'broke off (length)'],
  [{ text: ' ' }, 'protocol', 'empty answer'],
])('the reply %j fails with %s, and no call is repeated', async (reply, code, error) => {
  const bench = await createBench([SCAN, reply])
  const result = await bench.ask({ apiKey: 'secret' })
  expect(result).toMatchObject({ success: false, code, error: expect.stringContaining(error) })
  expect(result.data.calls).toHaveLength(1)
})

test('a wait for the model has a deadline, and can be cancelled', async () => {
  const bench = await createBench([{ hangs: true }])
  const controller = new AbortController()
  const asking = bench.ask({ signal: controller.signal })
  await vi.waitFor(() => expect(bench.endpoint.requests).toHaveLength(1), 20_000)
  controller.abort()
  expect((await asking).code).toBe('cancelled')
  expect((await bench.ask({ timeoutMs: 20 })).error).toContain('no reply in 20 ms')
})

test.each([
  ['/', '/v1/chat/completions'],
  ['/chat/completions ', '/v1/chat/completions'],
  ['?api-version=1', '/v1/chat/completions?api-version=1'],
])('a base URL that ends in %j works, and no key is made up', async (end, url) => {
  const { endpoint, ask } = await createBench([{ text: 'Hello.' }])
  await ask({ baseUrl: endpoint.baseUrl + end })
  expect(endpoint.requests).toMatchObject([{ url, authorization: undefined }])
})

test('a wrong setting is refused before anything is sent', async () => {
  const { endpoint, ask } = await createBench([{ text: 'Hello.' }])
  const withScheme = (scheme) => ({ baseUrl: endpoint.baseUrl.replace('http://', scheme) })
  await expect(ask(withScheme(''))).rejects.toThrow('must start with http://')
  await expect(ask(withScheme('http://me:word@'))).rejects.toThrow('holds a name or password')
  await expect(ask({ apiKey: 'two\nlines' })).rejects.toThrow('Copy it again')
  await expect(ask({ maxSteps: 0 })).rejects.toThrow('from 1 up')
  expect(endpoint.requests).toEqual([])
})
