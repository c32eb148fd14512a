import { expect, test } from 'vitest'
import { SVD, startBench } from '../../test/bench.js'
import { parseSvd } from './parse.js'

const registers = await parseSvd(SVD)
const find = (name) => registers.find((register) => register.name === name)

test('derived peripherals, clusters and arrays have their own names, addresses and sizes', () => {
  expect(
    registers.map(({ name, address, bytes }) => `${name} ${address.toString(16)} ${bytes}`),
  ).toEqual([
    'GPIOA.MODER 40020000 4',
    'GPIOA.ODR 40020014 4',
    'GPIOB.MODER 40020400 4',
    'GPIOB.ODR 40020414 4',
    'USART2.SR 40004400 4',
    'USART2.DR 40004404 4',
    'DMA.CH0.SRC 50000100 2',
    'DMA.CH0.DSTA 50000108 2',
    'DMA.CH0.DSTB 5000010c 2',
    'DMA.CH1.SRC 50000140 2',
    'DMA.CH1.DSTA 50000148 2',
    'DMA.CH1.DSTB 5000014c 2',
  ])
})

test('fields have their bits in all three notations, their values and their side effects', () => {
  const values = { input: 0, output: 1, alternate: 2 }
  expect(find('GPIOB.MODER').fields[5]).toEqual({ name: 'MODER5', lowBit: 10, width: 2, values })
  expect(find('GPIOA.ODR').fields).toEqual([{ name: 'ODR5', lowBit: 5, width: 1 }])
  expect(find('USART2.SR').fields).toEqual([
    { name: 'TXE', lowBit: 7, width: 1, access: 'r' },
    { name: 'TC', lowBit: 6, width: 1, noChangeBit: 1 },
  ])
  expect([find('USART2.SR').readChanges, find('USART2.DR').readChanges]).toEqual([false, true])
})

async function start(content: string | Buffer) {
  return startBench('server = "sim"\nsvd = "chip.svd"', { 'chip.svd': content })
}

test.each([
  ['plain', SVD],
  ['with a BOM and CRLF', `\ufeff${SVD.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${SVD}`, 'utf16le')],
  ['in Latin-1', Buffer.from(SVD, 'latin1')],
  ['after a blank line', `\n${SVD}`],
])('a field is written by its name, from a file that is %s', async (_, content) => {
  const { write, read } = await start(content)
  await write('register_write', { device: 'mcu', register: 'GPIOB.MODER', fields: 'MODER5=output' })
  expect((await read('debug_read', { at: '0x40020400' })).data.hex).toMatch(/^00 ?04 ?00 ?00$/)
})

test.each([
  ['is cut short', SVD.slice(0, 900), /bad XML at line 2\d/],
  ['is another kind of XML', '<html/>', /not an SVD file/],
  ['derives from nothing', SVD.replace('From="GPIOA"', 'From="GPIOZ"'), /GPIOZ, which is missing/],
  ['derives in a circle', SVD.replace('From="GPIOA"', 'From="GPIOB"'), /derived from itself/],
  ['has a bad number', SVD.replace('0x14', '0x1G'), /addressOffset of ODR is not a number/],
  ['has a huge array', SVD.replace('<dim>2<', '<dim>99999999<'), /dim over/],
])('a file that %s is refused, with the reason', async (_, content, reason) => {
  const { read } = await start(content)
  expect(await read('register_read', { device: 'mcu', registers: ['GPIOA.ODR'] })).toMatchObject({
    code: 'invalid_config',
    error: expect.stringMatching(reason),
  })
})

test("policy's memory ranges apply to registers, and a data register is read only by name", async () => {
  const rule = '[[policy.rules]]\nmemory = ["0x40004404-0x40004407"]\naccess = "none"'
  const { read } = await startBench(`server = "sim"\nsvd = "chip.svd"\n${rule}`, {
    'chip.svd': SVD,
  })
  const readRegisters = (registers) => read('register_read', { device: 'mcu', registers })
  expect((await readRegisters(['USART2.DR'])).code).toBe('denied')
  expect(Object.keys((await readRegisters(['USART2'])).data.registers)).toEqual(['USART2.SR'])
  expect((await readRegisters(undefined)).output).toContain('USART2')
})
