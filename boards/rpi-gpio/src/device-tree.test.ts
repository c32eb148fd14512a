import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { PI_4, PI_5 } from '../test/device-trees.js'
import { headerUsers } from './device-tree.js'

function usedLines(files) {
  const userOf = headerUsers(createFolder(files))
  const lines = Array.from({ length: 28 }, (_, line) => [line, userOf(line)])
  return Object.fromEntries(lines.filter(([, user]) => user))
}

test("a Pi 4's I2C, SPI and UART lines are found, and its chip selects are left to the kernel", () => {
  expect(usedLines(PI_4)).toEqual({
    2: 'i2c@7e804000',
    3: 'i2c@7e804000',
    9: 'spi@7e204000',
    10: 'spi@7e204000',
    11: 'spi@7e204000',
    14: 'serial@7e215040',
    15: 'serial@7e215040',
  })
})

test('on a Pi 5, a bus that is off and the pins of another controller do not count', () => {
  expect(usedLines({ ...PI_5, 'axi/rp1/i2c@74000/status': 'disabled\0' })).toEqual({
    14: 'serial@30000',
    15: 'serial@30000',
  })
})

test('a UART that has other lines does not claim 14 and 15', () => {
  expect(usedLines({ ...PI_4, 'aliases/serial0': '/soc/serial@7e201000\0' })).not.toHaveProperty(
    '14',
  )
})

test('a bus that is turned on later is seen', () => {
  const tree = createFolder(PI_5)
  const userOf = headerUsers(tree)
  expect(userOf(10)).toBeUndefined()
  writeFileSync(join(tree, 'axi/rp1/spi@50000/status'), 'okay\0')
  expect(userOf(10)).toBe('spi@50000')
})

test('a machine with no device tree has no lines in use', () => {
  expect(headerUsers(join(createFolder(), 'missing'))(2)).toBeUndefined()
})
