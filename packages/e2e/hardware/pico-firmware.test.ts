import { openPort } from '@claw/serial'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { startPico } from '../pico/index.js'
import { firmwareConformance } from './firmware-conformance.js'

const pico = startPico()
afterAll(() => pico.close())

firmwareConformance({
  name: 'claw-pico',
  port: () => pico.port,
  output: 25,
  otherOutput: 14,
  input: 2,
  protectedPin: 23,
  analogInput: 0,
  observe: (pin) => pico.chip.readPin(pin),
  drive: (level) => pico.chip.drive(2, level),
  apply: (volts) => pico.chip.volts.set(26, volts),
  reset: () => pico.reset(),
})

async function openTerminal(wiring = {}) {
  const board = startPico(wiring)
  let heard = ''
  const port = await openPort(board.port, { onData: (chunk) => (heard += chunk) })
  onTestFinished(() => port.close().then(board.close))
  async function type(text: string, reply: RegExp) {
    heard = ''
    await port.write(Buffer.from(text))
    await expect.poll(() => heard).toMatch(reply)
    return heard
  }
  return { chip: board.chip, type }
}

test('a flood of edges stops their interrupt, and the next request starts it again', async () => {
  const { chip, type } = await openTerminal()
  await type('GPIO_EDGES 2\n', /EDGES 0 0 0/)
  for (let edge = 1; edge <= 1000; edge++) chip.drive(2, edge % 2)
  await type('GPIO_READ 2\nGPIO_EDGES 2\n', /EDGES 50 50 0/)
  chip.drive(2, 1)
  await type('GPIO_READ 2\nGPIO_EDGES 2\n', /EDGES 51 50 1/)
})

test('Ctrl-C applies the safe levels before it leaves for the REPL', async () => {
  const { chip, type } = await openTerminal()
  await type('SAFE 15 0 600000\nGPIO_WRITE 15 1\n', /OK\s+OK/)
  expect(chip.readPin(15)).toBe(1)
  await type('\x03', />>> /)
  expect(chip.readPin(15)).toBe(0)
})

test('on a Pico 2, a button with a pull-down reads 0 once it is released, despite RP2350-E9', async () => {
  const { chip, type } = await openTerminal({ board: 'pico-2' })
  chip.drive(2, 1)
  await type('GPIO_PULL 2 DOWN\nGPIO_READ 2\n', /OK\s+VALUE 1/)
  chip.drive(2, undefined)
  expect(chip.readPin(2)).toBe(1)
  expect(await type('GPIO_READ 2\n', /VALUE \d/)).toContain('VALUE 0')
})

test("on a Pico 2, that button's press and release are one edge each", async () => {
  const { chip, type } = await openTerminal({ board: 'pico-2' })
  const edges = async () => (await type('GPIO_EDGES 2\n', /EDGES .*\n/)).trim()
  await type('GPIO_PULL 2 DOWN\n', /OK\r?\n/)
  expect(await edges()).toBe('EDGES 0 0 0')
  for (const press of [1, 2]) {
    chip.drive(2, 1)
    expect([await edges(), await edges()]).toEqual(Array(2).fill(`EDGES ${press} ${press - 1} 1`))
    chip.drive(2, undefined)
    expect([await edges(), await edges()]).toEqual(Array(2).fill(`EDGES ${press} ${press} 0`))
  }
})

test("a Pico W refuses GP25, which is its radio's", async () => {
  const { type } = await openTerminal({ board: 'pico-w' })
  expect(await type('GPIO_WRITE 25 1\n', /(OK|ERR.*)\r?\n/)).toContain('ERR pin GP25')
})
