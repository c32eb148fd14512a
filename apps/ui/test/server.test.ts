import { once } from 'node:events'
import { get } from 'node:http'
import chips from '@claw/chips'
import { boot } from '@claw/runtime'
import { createBench } from '@claw/sim'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { Guard } from '../src/guard.js'
import { serveUi } from '../src/index.js'
import { connectPage } from './page-client.js'

const token = 'operator-secret'
const eventually = (read) => expect.poll(read, { timeout: 20_000 })

async function serve(config = {}, options = {}) {
  const bench = createBench()
  const claw = await boot({ plugins: [bench.plugin, chips], ...config })
  const calls = vi.spyOn(claw, 'call')
  const ui = await serveUi(claw, { token, ...options })
  onTestFinished(() => ui.close().then(claw.close))
  return { bench, claw, calls, url: ui.url, port: Number(new URL(ui.url).port) }
}

async function openPage(config = {}) {
  const served = await serve(config)
  const page = await connectPage(served.url)
  await eventually(() => page.state.link).toEqual({ state: 'live' })
  return { ...served, page }
}

describe('access', () => {
  const fetchWith = async (port, headers) => {
    const [response] = await once(get({ host: '127.0.0.1', port, headers }), 'response')
    return response.resume()
  }

  test('it listens on loopback, forbids framing, and allows only its own scripts', async () => {
    const { url, port } = await serve()
    expect(url).toBe(`http://127.0.0.1:${port}/#token=${token}`)
    const { headers } = await fetchWith(port, {})
    expect(headers['x-frame-options']).toBe('DENY')
    expect(headers['content-security-policy'].split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    )
  })

  test.each([
    [{ host: 'other.example' }, true],
    [{ origin: 'http://other.example' }, true],
    [{ origin: 'http://127.0.0.1:1' }, true],
    [{ origin: 'null' }, true],
    [{ host: 'localhost:8080', origin: 'http://localhost:8080' }, false],
    [{ host: 'lab.example', origin: 'https://lab.example' }, false],
  ])('with the headers %o, refused is %s', async (headers, refused) => {
    const { port } = await serve({}, { allowedHosts: ['https://LAB.example/'] })
    expect((await fetchWith(port, headers)).statusCode === 403).toBe(refused)
    const socket = new WebSocket(`ws://127.0.0.1:${port}/socket`, { headers })
    const outcome = await once(socket, 'open').then(() => 'open', String)
    expect(outcome).toMatch(refused ? '403' : 'open')
  })

  test('without the token, a connection learns nothing and runs nothing', async () => {
    const { url, bench } = await serve()
    const write = { tool: 'gpio_write', args: { pin: 7, value: 1, confirm: true } }
    for (const [given, code] of [
      ['wrong', 4401],
      [null, 4400],
    ]) {
      const page = await connectPage(url, { token: given })
      page.send({ type: 'call', id: 1, ...write })
      page.send({ type: 'hello', token })
      expect(await page.closed).toBe(code)
      expect(page.messages).toEqual([])
    }
    expect(bench.pins.state(7)).toBe('input')
  })

  test.each(['{', 'null', '{"type":"call","id":1}'])(
    '%s ends only its connection',
    async (text) => {
      const { page, url } = await openPage()
      page.socket.send(text)
      expect(await page.closed).toBe(4400)
      expect(await (await connectPage(url)).call('device_list')).toMatchObject({ success: true })
    },
  )

  test("a browser's ticket works once", () => {
    const guard = new Guard(token, [])
    const ticket = guard.issueTicket()
    expect([ticket, ticket, '', token].map((each) => guard.admits(each))).toEqual([
      true,
      false,
      false,
      true,
    ])
  })

  test('a port in use, and an empty token, are refused', async () => {
    const { claw, port } = await serve()
    await expect(serveUi(claw, { token, port })).rejects.toThrow(`port ${port} is in use`)
    await expect(serveUi(claw, { token: '' })).rejects.toThrow('the token must be')
  })
})

describe('the bench', () => {
  test('a page opens no device, and asks an idle bench nothing', async () => {
    vi.useFakeTimers({ toFake: ['setInterval'] })
    onTestFinished(() => void vi.useRealTimers())
    const { page, calls } = await openPage()
    expect(new Set(calls.mock.calls.map(([tool]) => tool))).toEqual(
      new Set(['operator/devices', 'operator/who', 'operator/attach_approver']),
    )
    calls.mockClear()
    await vi.advanceTimersByTimeAsync(60_000)
    expect(calls).not.toHaveBeenCalled()
    expect(page.state.devices).toMatchObject([{ name: 'sim0', state: 'ready' }])
  })

  test('policy and confirm apply to the page', async () => {
    const { page, bench } = await openPage({ policy: { rules: [{ pins: [7], access: 'read' }] } })
    const write = (args) => page.call('gpio_write', { value: 1, ...args })
    expect(await write({ pin: 7, confirm: true })).toMatchObject({ code: 'denied' })
    expect(await write({ pin: 8 })).toMatchObject({ code: 'confirmation_required' })
    expect([7, 8].map((pin) => bench.pins.state(pin))).toEqual(['input', 'input'])
  })

  test('a tab that closes is no longer asked for approvals', async () => {
    const { page, claw } = await openPage({ policy: { rules: [{ access: 'ask' }] } })
    const write = claw.call(
      'gpio_write',
      { pin: 7, value: 1, confirm: true },
      { client: 'a\u202eb' },
    )
    await eventually(() => page.state.approvals).toMatchObject([{ client: 'a\\u202eb' }])
    page.socket.close()
    expect((await write).error).toMatch('nobody to ask')
  })

  test('a reading is one however it is named, and goes when it can no longer be true', async () => {
    const declared = { chips: [{ name: 'cabinet', chip: 'tmp102', addr: 0x48 }] }
    const { page, claw, bench } = await openPage(declared)
    const readings = () => page.state.readings.map(({ title, values }) => [title, values])
    await claw.call('sensor_read', { name: 'Cabinet' })
    bench.parts.i2c[0x48].temperatureC = 25
    await claw.call('sensor_read', { addr: 0x48 })
    await claw.call('gpio_read', { pin: 'LED' })
    const cabinet = ['cabinet', { temperature_c: 25 }]
    await eventually(readings).toEqual([cabinet, ['GPIO13', { pin: 'GPIO13', value: 0 }]])
    await claw.call('gpio_write', { pin: 13, value: 1, confirm: true })
    await eventually(readings).toEqual([cabinet])
    bench.i2c.parts.delete(0x48)
    await claw.call('sensor_read', { name: 'cabinet' })
    await eventually(readings).toEqual([['cabinet', {}]])
    bench.unplug()
    await claw.call('gpio_read', { pin: 12 })
    await eventually(readings).toEqual([])
  })

  test('a tab that falls behind is sent nothing more, and then only the latest', async () => {
    const { url, claw, page: quick } = await openPage()
    const slow = await connectPage(url, { acks: false })
    await eventually(() => slow.messages).toHaveLength(2)
    for (let count = 0; count < 1100; count++) await claw.call('gpio_read', { pin: 12 })
    await claw.call('i2c_scan')
    await eventually(() => [...quick.entries.values()].at(-1)).toMatchObject({
      title: 'i2c_scan',
      kind: 'ok',
    })
    expect(slow.messages).toHaveLength(2)
    slow.entries.clear()
    slow.send({ type: 'ack' })
    await eventually(() => slow.entries.size).toBe(1000)
    expect([...slow.entries.values()].at(-1).title).toBe('i2c_scan')
  })

  test('the console gets every byte value in order, and leaves them for others', async () => {
    const { page, claw, bench } = await openPage()
    const { cursor: start } = (await claw.call('serial_read', { idle_ms: 50 })).data
    const sent = Buffer.concat([
      Buffer.from('µ'.repeat(9000)),
      Buffer.from(Array.from({ length: 20_000 }, (_, index) => index % 256)),
    ])
    bench.uart.send(sent)
    const { data } = await page.request({ type: 'console', device: 'sim0', cursor: start })
    expect(data.base64).toBe(sent.toString('base64'))
    expect((await claw.call('serial_read', { len: 2 })).data.text).toBe('µ')
  })
})
