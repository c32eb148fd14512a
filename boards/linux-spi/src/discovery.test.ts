import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { discoverNodes } from './discovery.js'

test('nodes are found in order of bus, then chip select', () => {
  const root = createFolder({ 'dev/spidev10.0': '', 'dev/spidev2.1': '', 'dev/spidev2.0': '' })
  expect(discoverNodes(root).map(({ name, settings }) => [name, settings])).toEqual([
    ['spi2.0', { bus: 2, chip_select: 0 }],
    ['spi2.1', { bus: 2, chip_select: 1 }],
    ['spi10.0', { bus: 10, chip_select: 0 }],
  ])
})

test('a machine with no node says how to turn SPI on', () => {
  expect(() => discoverNodes(createFolder({ 'dev/null': '' }))).toThrow(/raspi-config/)
})

test("a Pi 5's boot flash is not discovered", () => {
  const pi5 = {
    'proc/device-tree/compatible': 'raspberrypi,5-model-b\0brcm,bcm2712\0',
    'dev/spidev10.0': '',
  }
  expect(() => discoverNodes(createFolder(pi5))).toThrow(/boot flash.*do_spi 0/)
  expect(discoverNodes(createFolder({ ...pi5, 'dev/spidev0.0': '' }))).toMatchObject([
    { name: 'spi0.0' },
  ])
})
