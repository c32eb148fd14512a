import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { discoverBuses, settings } from './discovery.js'

test('buses are found in numeric order, and named by their number', () => {
  const root = createFolder({ 'dev/i2c-10': '', 'dev/i2c-2': '', 'dev/i2c-mux': '' })
  expect(discoverBuses(root)).toEqual([
    { id: 'i2c-2', name: 'i2c2', settings: { bus: 2 } },
    { id: 'i2c-10', name: 'i2c10', settings: { bus: 10 } },
  ])
})

test('a machine with no bus says how to turn I2C on', () => {
  expect(() => discoverBuses(createFolder({ 'dev/null': '' }))).toThrow(/raspi-config.*i2c-dev/)
})

const withAdapters = (names) =>
  createFolder(
    Object.fromEntries(
      Object.entries(names).flatMap(([bus, name]) => [
        [`dev/i2c-${bus}`, ''],
        [`sys/class/i2c-dev/i2c-${bus}/name`, `${name}\n`],
      ]),
    ),
  )

// The names are those that `i2cdetect -l` prints on each board.
test.each([
  ['Pi 3', 'bcm2835 (i2c@7e804000)', { 2: 'bcm2835 (i2c@7e805000)' }],
  ['Pi 4', 'bcm2835 (i2c@7e804000)', { 20: 'fef04500.i2c', 21: 'fef09500.i2c' }],
  ['Pi 5', 'Synopsys DesignWare I2C adapter', { 13: '107d508200.i2c', 14: '107d508280.i2c' }],
])("a %s's HDMI buses are not discovered", (_, header, hdmi) => {
  const root = withAdapters({ 1: header, ...hdmi, 23: 'MCP2221 usb-i2c bridge' })
  expect(discoverBuses(root).map(({ name }) => name)).toEqual(['i2c1', 'i2c23'])
  expect(() => discoverBuses(withAdapters(hdmi))).toThrow(/HDMI.*raspi-config/)
})

test.each([1, '1', 'i2c1', ' I2C-1 ', '/dev/i2c-1'])('bus = %j is bus 1', (bus) => {
  expect(settings.parse({ bus })).toEqual({ bus: 1 })
})

test.each([-1, '', '/dev/sda1', '1/../../sda'])('bus = %j is refused', (bus) => {
  expect(() => settings.parse({ bus })).toThrow('write the bus as 1')
})
