import { startMcp } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { bootConsole, createConsole } from './serial-bench.js'

const LOG = 'one\r\ntwo \x1b[31mfailed\x1b[0m\r\nthree\r\nfour\r\nfive\r\nsix FAILED\r\n'

test('grep returns the matching lines with their cursors, and leaves them unread', async () => {
  const { read, arrive } = await bootConsole()
  await arrive(LOG)
  const six = LOG.indexOf('six')
  expect((await read({ grep: '(?i)failed$' })).data.matches).toEqual([
    { cursor: 5, line: 'two failed' },
    { cursor: six, line: 'six FAILED' },
  ])
  expect((await read({ grep: '(?i)fail', cursor: 6 + 20 })).data.matches).toHaveLength(1)
  expect((await read({ grep: '(?i)fail', context: 1 })).output).toMatch(
    /^0- one\n5: two failed\n\d+- three\n--\n\d+- five\n\d+: six FAILED\n\[2 lines match/,
  )
  expect((await read({ timeout_ms: 0 })).data.text).toBe(LOG)
})

test('a long search goes on from its cursor, and finds each line once', async () => {
  const { read, arrive } = await bootConsole()
  const lines = Array.from({ length: 3000 }, (_, n) => `line ${n} of the log`)
  await arrive(`${lines.join('\r\n')}\r\n`)
  const found = []
  for (let data = { cursor: 0, stop: 'full' }; data.stop === 'full'; ) {
    data = (await read({ grep: '[02468] of', cursor: data.cursor })).data
    found.push(...data.matches.map(({ line }) => line))
  }
  expect(found).toEqual(lines.filter((_, n) => n % 2 === 0))
})

test('a search that reaches the end says no match, and blames no wiring', async () => {
  const { read, arrive } = await bootConsole()
  await arrive(LOG)
  expect(await read({ grep: 'panic' })).toMatchObject({
    success: true,
    output: expect.stringMatching(/^\[No match/),
  })
  for (const cursor of [0, LOG.length]) {
    const { error } = await read({ until: 'panic', cursor, timeout_ms: 1 })
    expect(error).toMatch(/No match/)
    expect(error).not.toMatch(/wiring/)
  }
})

test('until_hex waits for bytes that are not text', async () => {
  const { read, arrive } = await bootConsole()
  await arrive(Buffer.from('011b5bc0dbc002', 'hex'))
  expect((await read({ until_hex: 'c0' })).data).toMatchObject({ stop: 'match', hex: '011b5bc0' })
  expect((await read({ until_hex: '0xC0 0x02' })).data.hex).toBe('dbc002')
})

test('timestamps say when each line arrived, not when it was read', async () => {
  const { read, arrive } = await bootConsole()
  const times = [Date.now()]
  for (const line of ['first\r\n', 'second\r\n']) {
    await arrive(line)
    times.push(Date.now())
    await expect.poll(Date.now).toBeGreaterThan(times.at(-1))
  }
  const { data, output } = await read({ timestamps: true, timeout_ms: 0 })
  expect(data.lines.map(({ cursor }) => cursor)).toEqual([0, 7])
  for (const [at, { time }] of data.lines.entries()) {
    expect(Date.parse(time)).toBeGreaterThanOrEqual(times[at])
    expect(Date.parse(time)).toBeLessThanOrEqual(times[at + 1])
  }
  expect(output).toMatch(/^\[[\d:.]+Z\] first\n\[[\d:.]+Z\] second\n/)
})

test('lines after boot noise are readable', async () => {
  const { read, arrive } = await bootConsole()
  const noise = Buffer.from(Array.from({ length: 120 }, (_, at) => 0x80 + ((at * 37) % 128)))
  await arrive(Buffer.concat([noise, Buffer.from('\r\nready\r\nWiFi connected\r\n')]))
  expect((await read({ timeout_ms: 0 })).output).toMatch(/ready\r?\nWiFi connected/)
})

test.each(['\n', '\r\n', '\r\r\n', '\n\r', '\r'])(
  'a line that ends with %j matches',
  async (end) => {
    const { read, arrive } = await bootConsole()
    await arrive(`OK${end}`)
    for (const wait of [{ until: 'OK\n' }, { until: 'OK\r\n' }, { until_regex: '^OK\\n' }]) {
      expect((await read({ ...wait, cursor: 0 })).data.stop, JSON.stringify(wait)).toBe('match')
    }
  },
)

test('the built command searches with a costly pattern, and answers other calls meanwhile', async () => {
  const { pty, cwd } = createConsole('open = "start"')
  const { client } = await startMcp([], { cwd })
  onTestFinished(() => client.close())
  async function read(args, signal?) {
    const call = { name: 'serial_read', arguments: { device: 'console', ...args } }
    return (await client.callTool(call, { signal })).structuredContent
  }
  await read({ timeout_ms: 0 })
  await pty.write(`7 # ${'0123456789'.repeat(100_000)}`)
  const costly = { until_regex: '(?s)\\d.{0,1000}[#$] ', timeout_ms: 600_000 }
  expect(await read({ ...costly, cursor: 0 })).toMatchObject({ matched: '7 # ' })

  // This search would take minutes on the main thread, and so would the calls after it.
  const giveUp = new AbortController()
  const repeats = '.{0,1000}'.repeat(8)
  const searching = read({ ...costly, until_regex: `(?s)\\d${repeats}#` }, giveUp.signal)
  for (let round = 0; round < 20; round++) await client.ping()
  giveUp.abort()
  await expect(searching).rejects.toThrow()
  expect(await read({ len: 3, cursor: 4 })).toMatchObject({ text: '012' })
})

test('every argument of the serial tools has a description', async () => {
  const { claw } = await bootConsole()
  const tools = claw.tools().filter(({ name }) => name.startsWith('serial_'))
  const bare = tools.flatMap(({ name, parameters }) =>
    Object.entries(parameters.properties).flatMap(([key, { description }]) =>
      description ? [] : `${name}.${key}`,
    ),
  )
  expect([tools.length, bare]).toEqual([3, []])
})
