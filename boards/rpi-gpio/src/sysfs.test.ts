import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { createGpio } from './peripheral.js'

const { signal } = new AbortController()

/** A Pi 4's sysfs on Linux 6.6, where numbers start at 512. */
const createSysfs = (files = {}) =>
  createFolder({
    'gpiochip512/base': '512\n',
    'gpiochip512/ngpio': '58\n',
    'gpiochip512/label': 'pinctrl-bcm2711\n',
    'gpiochip570/base': '570\n',
    'gpiochip570/ngpio': '8\n',
    'gpiochip570/label': 'raspberrypi-exp-gpio\n',
    export: '',
    unexport: '',
    ...files,
  })

const EXPORTED = { 'gpio529/direction': 'in\n', 'gpio529/value': '0\n' }

async function connect(base_path, safeLevels = []) {
  const gpio = createGpio('header', { base_path }, { safeLevels: () => safeLevels })
  await gpio.connect()
  onTestFinished(() => gpio.disconnect())
  const send = (name, params) => gpio.transport.send({ name, params }, signal)
  return {
    gpio,
    send,
    write: (state) => send('gpio.write', { pins: [{ pin: 'GPIO17', state }] }),
    contents: (name) => readFileSync(join(base_path, name), 'utf8'),
  }
}

test('GPIO17 is exported as 529, waited for, started at its level, and unexported', async () => {
  const sysfs = createSysfs()
  const { gpio, write, contents } = await connect(sysfs)
  const written = write('high')
  while (contents('export') === '') await new Promise(setImmediate)
  mkdirSync(join(sysfs, 'gpio529'))
  for (const [name, text] of Object.entries(EXPORTED)) writeFileSync(join(sysfs, name), text)
  await written
  expect(['export', 'gpio529/direction', 'unexport'].map(contents)).toEqual(['529', 'high', ''])
  await gpio.disconnect()
  expect(contents('unexport')).toBe('529')
})

test('a line that was exported already is read electrically, and left as it was', async () => {
  const { gpio, send, contents } = await connect(
    createSysfs({ ...EXPORTED, 'gpio529/direction': 'out\n', 'gpio529/active_low': '1\n' }),
  )
  expect(await send('gpio.read', { pins: ['GPIO17'] })).toEqual({ values: [1] })
  await gpio.disconnect()
  expect(['export', 'gpio529/direction', 'unexport'].map(contents)).toEqual(['', 'out\n', ''])
})

test.each([
  ['at its safe level is left driven', 'low', 'low'],
  ['at any other level becomes an input', 'high', 'in'],
])('on disconnect, an output %s', async (_, state, direction) => {
  const safe = [{ pin: 'GPIO17', state: 'low' }]
  const { gpio, write, contents } = await connect(createSysfs(EXPORTED), safe)
  await write(state)
  await gpio.disconnect()
  expect(contents('gpio529/direction')).toBe(direction)
})

test("another claw's output is busy, and is not touched", async () => {
  const sysfs = createSysfs(EXPORTED)
  const [first, second] = [await connect(sysfs), await connect(sysfs)]
  await first.write('high')
  await expect(second.write('low')).rejects.toThrow(/another claw.*claw serve/)
  expect(first.contents('gpio529/direction')).toBe('high')
})

test('a pull is refused by name, and not ignored', async () => {
  const { send } = await connect(createSysfs(EXPORTED))
  await expect(send('gpio.read', { pins: ['GPIO17'], pull: 'up' })).rejects.toThrow(
    'sysfs cannot set a pull',
  )
})

test('a kernel without sysfs GPIO says what to use', async () => {
  await expect(connect(join(createFolder(), 'gpio'))).rejects.toThrow('Remove base_path')
})
