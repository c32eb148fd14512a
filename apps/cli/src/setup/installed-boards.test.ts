import { expect, it } from 'vitest'
import { AARDVARK, createMachine } from '../../test/machine.js'
import { checkMachine } from './machine-checks.js'

const ACME = '@acme/probe'
const PROBE = { ...AARDVARK, 'sys/bus/usb/devices/1-2/idVendor': '12ab\n' }
const install = (hardware, rest = {}) => ({
  [`node_modules/${ACME}/package.json`]: JSON.stringify({ claw: { hardware }, ...rest }),
  'node_modules/broken/package.json': '{',
  'node_modules/empty/package.json': 'null',
})
const check = (files, options, ...loaded) =>
  checkMachine(createMachine(files, options), { loaded, served: false })

it("finds a third party's hardware by its USB id, and checks access to it", () => {
  const files = { ...PROBE, ...install([{ name: 'Probe', usb: ['12AB:e0d0'], rawUsb: true }]) }
  expect(check(files)).toEqual([
    { status: 'hint', subject: 'Probe', message: `To use it, add "${ACME}" to plugins.` },
  ])
  expect(check(files, {}, ACME)).toEqual([])
  expect(check(files, { closed: ['001/012'] }, ACME)).toMatchObject([
    { status: 'problem', code: 'permission', mend: expect.stringContaining('=="12ab"') },
  ])
})

it('finds it by its node in /dev, and counts the serial port under it as in use', () => {
  const board = install([{ name: 'Relay', node: 'relay*' }], {
    dependencies: { '@claw/line-protocol': '*' },
  })
  const files = { ...board, 'dev/relay0': '', 'dev/myrelay0': '', 'dev/ttyUSB0': '' }
  expect(check(files, { closed: ['relay0', 'ttyUSB0'] }, ACME)).toMatchObject([
    { status: 'problem', subject: '/dev/relay0', mend: expect.stringContaining('"relay*"') },
    { status: 'problem', subject: '/dev/ttyUSB0' },
  ])
})

it("does not ask for claw's own board when an installed one serves that USB id", () => {
  const files = { ...AARDVARK, ...install([{ name: 'Probe', usb: ['0403:e0d0'] }]) }
  expect(check(files, { missing: ['@claw/aardvark'] }, ACME)).toEqual([])
})

it('reads the copy that is nearest to the config', () => {
  const near = { [`bench/node_modules/${ACME}/package.json`]: '{}' }
  expect(check({ ...PROBE, ...near, ...install([{ name: 'P', usb: ['12ab:e0d0'] }]) })).toEqual([])
})

it.each([
  [{ name: 'Probe', usb: ['12ab'] }, 'claw.hardware.0.usb.0'],
  [{ name: 'Probe', node: "a' b" }, 'claw.hardware.0.node'],
  [{ usb: ['12ab:e0d0'] }, 'name'],
])('names the mistake in %j', (hardware, where) => {
  expect(check({ ...PROBE, ...install([hardware]) })).toMatchObject([
    { subject: ACME, message: expect.stringContaining(where) },
  ])
})
