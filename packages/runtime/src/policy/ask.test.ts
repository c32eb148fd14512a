import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { plugin, startSim, tool } from '../../test/bench.js'

const confirm = true

const gpioWrite = (...pins) => ({
  name: 'gpio.write',
  params: { pins: pins.map((pin) => ({ pin, state: 'high' })) },
})

describe('ask', () => {
  const write = { pin: 'pump', value: 'on', confirm }
  const startAsking = (more) =>
    startSim({ pins: { pump: { pin: 7, active_low: true } }, policy: { access: 'ask' }, ...more })

  test('shows the device and the exact level, and the yes covers that call only', async () => {
    const { call, bench, log } = await startAsking()
    const approve = vi.fn().mockResolvedValueOnce(true).mockResolvedValueOnce(false)
    expect((await call('gpio_write', write, { approve })).success).toBe(true)
    expect(approve).toHaveBeenCalledWith('gpio_write on sim0: Pin GPIO7 (pump) goes low (on)')
    expect((await call('gpio_write', { ...write, value: 'off' }, { approve })).code).toBe('denied')
    expect((await call('gpio_read', { pin: 7 }, { approve })).data.value).toBe(0)
    expect(approve).toHaveBeenCalledTimes(2)
    expect(bench.pins.state(7)).toBe('low')
    expect((await log()).map(({ approved }) => approved)).toEqual([true, false, undefined])
  })

  test('is denied with nobody to ask, and does not replace confirm', async () => {
    const { call, sent } = await startAsking()
    expect((await call('gpio_write', write)).error).toMatch(/nobody to ask/)
    expect(
      (await call('gpio_write', { ...write, confirm: false }, { approve: async () => true })).code,
    ).toBe('confirmation_required')
    expect(sent).toEqual([])
  })

  test('keeps no other call waiting, and a stop ends the question', async () => {
    const { call, sent } = await startAsking()
    let answer
    const asking = call('gpio_write', write, {
      approve: () =>
        new Promise((resolve) => {
          answer = resolve
        }),
    })
    expect((await call('i2c_read', { addr: 0x48 })).success).toBe(true)
    await call('device_stop')
    answer(true)
    expect((await asking).code).toBe('cancelled')
    expect(sent.map(({ name }) => name)).toEqual(['i2c.transfer'])
  })

  test('does not cover what the tool did not say it touches', async () => {
    const liar = tool('liar', {
      needs: 'gpio',
      effect: 'write',
      touches: () => ({ pins: ['1'] }),
      execute: (_, { send }) => send(gpioWrite('2')),
    })
    const { call, sent } = await startAsking({ plugins: [plugin('p', { tools: [liar] })] })
    expect((await call('liar', { confirm }, { approve: async () => true })).code).toBe('denied')
    expect(sent).toEqual([])
  })
})

describe('a yes', () => {
  const done = { success: true, output: '' }
  const startWith = (members) =>
    startSim({
      policy: { access: 'ask' },
      plugins: [
        plugin('p', { tools: [tool('t', { needs: 'gpio', effect: 'write', ...members })] }),
      ],
    })

  test('to one pin does not cover the whole device', async () => {
    const { call, sent } = await startWith({
      touches: () => ({ pins: ['1'] }),
      execute: (_, { send }) => send({ name: 'sim/erase', params: {} }),
    })
    expect((await call('t', { confirm }, { approve: async () => true })).code).toBe('denied')
    expect(sent).toEqual([])
  })

  test('covers the bytes that a file had when the person was asked', async () => {
    const { call, cwd } = await startWith({
      touches: () => ({ files: ['image.bin'] }),
      execute: (_, { files }) => files.read('image.bin', 100).then(() => done),
    })
    const save = (text) => writeFileSync(join(cwd, 'image.bin'), text)
    save('abc')
    const approve = vi.fn(async () => true)
    expect((await call('t', { confirm }, { approve })).success).toBe(true)
    // The SHA-256 of "abc" is the first example of FIPS 180.
    expect(approve.mock.calls[0][0]).toMatch('(3 bytes, SHA-256 ba7816bf8f01cfea')
    const swap = async () => !save('abd')
    expect((await call('t', { confirm }, { approve: swap })).error).toMatch(
      /changed since it was approved/,
    )
  })

  test('that does not come claims no person', async () => {
    const { call } = await startWith({})
    const { error } = await call('t', { confirm }, { approve: async () => false })
    expect(error).toMatch(/the answer was no. If nobody saw the question/)
  })
})
