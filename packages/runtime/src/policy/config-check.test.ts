import { createFolder } from '@claw/fixtures'
import { createBench } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { board, plugin, start, startSim } from '../../test/bench.js'

const rules = (...list) => ({ policy: { rules: list } })

describe('a rule that names what cannot exist', () => {
  test.each([
    [
      { tool: 'gpio_wirte' },
      /rules\[0\]\.tool: there is no tool "gpio_wirte". Did you mean "gpio_write"/,
    ],
    [{ tool: 'launch_rocket' }, /there is no tool "launch_rocket"/],
    [{ pins: [5, 'D77'] }, /rules\[0\]\.pins: there is no pin "D77"/],
    [{ device: 'sim0', pins: ['pmup'] }, /no pin "pmup" on sim0/],
  ])('%j stops the boot', async (rule, message) => {
    await expect(startSim(rules({ ...rule, access: 'none' }))).rejects.toThrow(message)
  })

  test('is a warning where an absent device might bring it', async () => {
    const absent = plugin('p', { boards: [{ ...board('x'), discover: async () => [] }] })
    const list = [{ tool: 'x_flash' }, { pins: 'D77' }, { device: 'x0' }].map((rule) => ({
      ...rule,
      access: 'none',
    }))
    const { warnings, call } = await startSim({ plugins: [absent], ...rules(...list) })
    expect(warnings).toEqual(
      ['x_flash', 'D77', 'x0'].map((name) => expect.stringContaining(`"${name}"`)),
    )
    expect((await call('device_list')).data.notes).toEqual(warnings)
  })
})

test.each(['address', 'reg'])('the key %s is refused even under --sim', async (key) => {
  const config = rules({ [key]: 0x50, access: 'read' })
  await expect(start(config, { only: [createBench().plugin] })).rejects.toThrow(
    `unknown key "${key}"`,
  )
})

test.each([
  ['addr = 50', ['50 is decimal, so the rule is for 0x32. Write 0x50 or 0x32.']],
  ['addr = [\n  0x48, # 72\n  68,\n]', ['68 is decimal']],
  ['addr = 0x32 # addr = 50', []],
  ['addr = 80', []],
  ['addr = 8', []],
])('a rule with %j warns of %j', async (line, expected) => {
  const cwd = createFolder({ 'claw.toml': `[[policy.rules]]\n${line}\naccess = "read"\n` })
  const { warnings } = await start(undefined, { cwd, only: [createBench().plugin] })
  expect(warnings).toEqual(expected.map((text) => expect.stringContaining(text)))
})

test.each([
  [{ addr: 0x68 }, { addr: 0x68, register: '0x00-0x06' }, true],
  [{ addr: '0x50-0x57' }, { addr: [0x50, 0x51] }, true],
  [{}, { pins: 5, tool: 'gpio_write' }, true],
  [{ pins: [5, 6], addr: 0x68 }, { pins: 5, addr: 0x68 }, true],
  [{ addr: 0x68, register: '0x00-0x06' }, { addr: 0x68 }, false],
  [{ addr: 0x50 }, { addr: [0x50, 0x51] }, false],
  [{ addr: 0x68 }, { addr: 0x68, pins: 5 }, false],
  [{ pins: 5 }, { addr: 0x68, pins: 5 }, false],
  [{ tool: 'i2c_write' }, { addr: 0x68 }, false],
  [{ device: 'sim0' }, { addr: 0x68 }, false],
])('%j hides %j: %s', async (first, second, isHidden) => {
  const { warnings } = await startSim(
    rules({ ...first, access: 'write' }, { ...second, access: 'read' }),
  )
  const warning = 'config: policy.rules[1]: it never decides, since policy.rules[0] matches first.'
  expect(warnings).toEqual(isHidden ? [expect.stringContaining(warning)] : [])
})

test('a read that is denied as a write says why it counts as one', async () => {
  const { call } = await startSim({ policy: { access: 'read' } })
  expect((await call('gpio_read', { pin: 5, pull: 'up' })).error).toMatch(/changes a setting/)
  expect((await call('gpio_write', { pin: 5, value: 1 })).error).not.toContain('This read')
})
