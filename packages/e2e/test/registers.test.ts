import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { createBench, RegisterChip } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { board, plugin, start, startSim, tool } from '../../runtime/test/bench.js'

const MAP = `
[LS0]
register = 0x06
fields.LED0 = { bits = "1:0", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }
fields.LED1 = { bits = "3:2" }

[STATUS]
register = 0x07
fields.ENABLE = { bits = 0 }
fields.OVERRUN = { bits = 6, write_one_clears = true }
fields.ALARM = { bits = 7, write_zero_clears = true }

[FIFO]
register = 0x08
read_changes = true

[LIMIT]
register = 0x10
bytes = 2
order = "little"
fields.HIGH = { bits = "15:12" }

[ID]
register = 0x12
access = "r"

[COMMAND]
register = 0x13
access = "w"
fields.RESET = { bits = 7 }
`

async function startMapped({ map = MAP, part = new RegisterChip(), entry = {}, ...config } = {}) {
  const cwd = createFolder()
  writeFileSync(join(cwd, 'leds.toml'), map)
  const chips = [{ name: 'leds', addr: 0x60, registers: 'leds.toml', ...entry }]
  const bench = await startSim({ parts: { i2c: { 96: part } }, chips, ...config }, { cwd })
  const write = (args) => bench.call('register_write', { name: 'leds', confirm: true, ...args })
  /** Each transfer's written bytes, in hex. */
  const written = () =>
    bench.sent.map(({ params }) => Buffer.from(params.operations[0].write).toString('hex'))
  return { ...bench, part, write, written }
}

const names = (claw) => claw.tools().map(({ name }) => name)

test('the register tools are listed only where there is a map', async () => {
  const plain = await startSim()
  expect(names(plain.claw)).not.toContain('register_read')
  expect((await plain.call('register_read')).error).toMatch(/Add registers = "FILE.toml"/)
  await plain.claw.close()
  expect(names((await startMapped()).claw)).toEqual(
    expect.arrayContaining(['register_read', 'register_write']),
  )
})

describe('register_read', () => {
  test('names fields and values, and leaves out what reading would change', async () => {
    const { call, part, written } = await startMapped()
    part.registers.set([0b0101_1001], 0x06)
    part.registers.set([0x34, 0x12], 0x10)
    const { data, output } = await call('register_read', { name: 'leds' })
    expect(data.registers).toMatchObject({
      LS0: { value: 0x59, fields: { LED0: 'off', LED1: 2 } },
      LIMIT: { value: 0x1234, fields: { HIGH: 1 } },
    })
    expect(output).toContain('LS0 (0x06) = 0x59: LED0=off LED1=2')
    expect(data.skipped).toEqual(['FIFO', 'COMMAND'])
    expect(written()).toEqual(['06', '07', '10', '12'])
  })

  test('reads such a register once it is named, in any case', async () => {
    const { call, written } = await startMapped()
    expect((await call('register_read', { registers: 'fifo' })).success).toBe(true)
    expect(written()).toEqual(['08'])
  })

  test('sends two-byte register numbers, high byte first', async () => {
    const map = '[MODEL]\nregister = 0x010F'
    const { call, written } = await startMapped({ map, entry: { register_bytes: 2 } })
    expect((await call('register_read')).success).toBe(true)
    expect(written()).toEqual(['010f'])
  })
})

describe('register_write', () => {
  test.each(['LED0=pwm1 LED1=1', 'led0 = 3, LED1 = 0b01', { LED0: 'PWM1', LED1: 1 }])(
    'sets %j and keeps the other bits',
    async (fields) => {
      const { write, part } = await startMapped()
      part.registers[6] = 0xa8
      expect((await write({ register: 'LS0', fields })).data).toEqual({ before: 0xa8, after: 0xa7 })
      expect(part.registers[6]).toBe(0xa7)
    },
  )

  test('writes to each flag the bit that leaves it alone, unless the flag is named', async () => {
    const { write, part, written } = await startMapped()
    part.registers[7] = 0x40
    await write({ register: 'STATUS', fields: 'ENABLE=1' })
    await write({ register: 'STATUS', fields: 'OVERRUN=1' })
    expect(written().filter((hex) => hex.length > 2)).toEqual(['0781', '07c1'])
  })

  test('is one turn on the bus, so two at once both take effect', async () => {
    const { write, part } = await startMapped()
    await Promise.all(['LED0=3', 'LED1=3'].map((fields) => write({ register: 'LS0', fields })))
    expect(part.registers[6]).toBe(0x0f)
  })

  test('does not read a register that reading changes, when it is given whole', async () => {
    const { write, written } = await startMapped()
    await write({ register: 'FIFO', value: '0x55' })
    expect(written()).toEqual(['0855'])
  })

  test('says when the chip did not keep the bits, and with verify fails', async () => {
    const part = Object.assign(new RegisterChip(), { writeRegister() {} })
    const { write } = await startMapped({ part })
    const args = { register: 'LS0', fields: 'LED1=3' }
    expect((await write(args)).output).toMatch(/0x0C did not keep their value/)
    expect((await write({ ...args, verify: true })).code).toBe('verify_failed')
  })

  test.each([
    [{ register: 'LS1', value: 1 }, /no register "LS1". Did you mean "LS0"/],
    [{ register: 'LS0', fields: 'LED2=1' }, /no field "LED2"/],
    [{ register: 'LS0', fields: 'LED0=of' }, /Did you mean "o/],
    [{ register: 'LS0', fields: 'LED1=4' }, /takes 0 to 3/],
    [{ register: 'LS0', fields: 'LED1=10' }, /Write 0b10/],
    [{ register: 'LS0', fields: 'LED1=1 led1=2' }, /twice/],
    [{ register: 'LS0', fields: 'LED1' }, /NAME=VALUE/],
    [{ register: 'LS0', fields: 'LED1=1', value: 1 }, /either fields or value/],
    [{ register: 'LS0', value: 256 }, /at most 0xFF/],
    [{ register: 'ID', value: 1 }, /read-only/],
    [{ register: 'COMMAND', fields: 'RESET=1' }, /give value = "0x80"/],
    [{ register: 'LS0', value: 1, confirm: false }, /confirm/],
  ])('refuses %j before any I/O', async (args, message) => {
    const { write, sent } = await startMapped()
    expect((await write(args)).error).toMatch(message)
    expect(sent).toEqual([])
  })
})

describe('i2c_write', () => {
  const args = { addr: 0x60, register: 6, confirm: true }

  test('with mask changes only those bits', async () => {
    const { call, part } = await startMapped()
    part.registers.set([0xa5, 0xff], 6)
    const { data } = await call('i2c_write', { ...args, data: 'ff 00', mask: '0f 81' })
    expect(data).toEqual({ written: 2, before: 'a5ff', after: 'af7e' })
  })

  test('with verify fails if the chip holds something else', async () => {
    const part = Object.assign(new RegisterChip(), { writeRegister() {} })
    const { call } = await startMapped({ part })
    expect(await call('i2c_write', { ...args, data: '01', verify: true })).toMatchObject({
      code: 'verify_failed',
      data: { after: '00' },
    })
  })

  test.each([
    [{ data: '01 02', mask: 'ff' }, /one byte for each/],
    [{ data: '06 02', mask: 'ff ff', register: undefined }, /mask needs register/],
  ])('refuses %j before any I/O', async (more, message) => {
    const { call, sent } = await startMapped()
    expect((await call('i2c_write', { ...args, ...more })).error).toMatch(message)
    expect(sent).toEqual([])
  })
})

describe("a rule on a chip's registers", () => {
  const policy = { rules: [{ addr: 0x60, register: ['0x00', '0x07-0x08'], access: 'read' }] }

  test.each([
    [{ register: 6, data: '01' }, true],
    [{ register: 9, data: '01 02' }, true],
    [{ register: 6, data: '01 02' }, false],
    [{ data: '08 01' }, false],
    // The chip's pointer wraps round.
    [{ register: 0xff, data: '01 02' }, false],
    // This chip takes the second byte of the number as data for register 7.
    [{ register: 0x0701, register_bytes: 2, data: '01' }, false],
  ])('applies to every register that %j reaches', async (args, allowed) => {
    const { call, sent } = await startMapped({ policy })
    const { code } = await call('i2c_write', { addr: 0x60, confirm: true, ...args })
    expect([code, sent.length]).toEqual(allowed ? [undefined, 1] : ['denied', 0])
  })

  test("applies to register_write, and to a plugin's own Commands", async () => {
    const poke = tool('poke', {
      needs: 'i2c',
      effect: 'write',
      touches: () => ({ addr: 0x60 }),
      async execute({ first }, { send }) {
        const operations = [{ write: Uint8Array.of(first, 1, 1) }]
        await send({ name: 'i2c.transfer', params: { addr: 0x60, operations } })
        return { success: true, output: '' }
      },
      parameters: { type: 'object', properties: { first: { type: 'integer' } } },
    })
    const { call, write } = await startMapped({ policy, plugins: [plugin('p', { tools: [poke] })] })
    expect((await write({ register: 'STATUS', value: 1 })).code).toBe('denied')
    expect((await write({ register: 'LS0', value: 1 })).success).toBe(true)
    expect((await call('poke', { first: 6, confirm: true })).code).toBe('denied')
    expect((await call('poke', { first: 5, confirm: true })).success).toBe(true)
  })

  test('that denies reading covers a read with no register, which could get any', async () => {
    const rules = [{ addr: 0x60, register: 8, access: 'none' }]
    const { call } = await startMapped({ policy: { rules } })
    const code = async (args) => (await call('i2c_read', { addr: 0x60, ...args })).code
    expect(await code({})).toBe('denied')
    expect(await code({ register: 6, len: 3 })).toBe('denied')
    expect(await code({ register: 6, len: 2 })).toBeUndefined()
  })
})

describe('a map file', () => {
  const A = '[A]\nregister = 1\n'

  test.each([
    ['', /has no registers/],
    ['[A]\nbytes = 1', /A: "register" is required/],
    ['[A]\nregister = 0x100', /A.register: 0x100 .* raise register_bytes/],
    ['[A]\nregister = "10"', /A.register: .*"0x10"/],
    [`${A}acess = "r"`, /A: unknown key "acess". Did you mean "access"/],
    [`${A}fields.X = { bits = 8 }`, /A: fields.X goes past bit 7/],
    [`${A}fields.X = { bits = "high" }`, /A.fields.X.bits: write/],
    [`${A}fields.X = { bits = "2:0" }\nfields.Y = { bits = 2 }`, /X and fields.Y share bit 2/],
    [`${A}fields.X = { bits = 0, values = { on = 2 } }`, /A.fields.X: values.on does not fit/],
    [`${A}[a]\nregister = 2`, /"a" is there twice/],
    [`${A}access = rw`, /leds.toml:3:.*Put text in quotes/],
    [`\`\`\`toml\n${A}\`\`\``, /Remove the Markdown fences/],
    [`version = 2\n${A}`, /version: this claw reads version 1/],
  ])('%j is refused with its file, key and fix', async (map, message) => {
    const { call, sent } = await startMapped({ map })
    const { code, error } = await call('register_read')
    expect([code, sent]).toEqual(['invalid_config', []])
    expect(error).toContain('leds.toml')
    expect(error).toMatch(message)
  })

  test('may have its version in quotes', async () => {
    const { call } = await startMapped({ map: `version = "1"\n${A}` })
    expect((await call('register_read')).data.registers).toHaveProperty('A')
  })

  test('is read again at each call', async () => {
    const { call, cwd } = await startMapped({ map: '' })
    writeFileSync(join(cwd, 'leds.toml'), `\ufeff${A}`.replaceAll('\n', '\r\n'))
    expect((await call('register_read')).data.registers).toEqual({ A: { value: 0, fields: {} } })
  })

  test('cannot be written by a tool', async () => {
    const save = tool('save', {
      execute: (_, { files }) => files.write('leds.toml', Uint8Array.of(), { overwrite: true }),
    })
    const { call } = await startMapped({ plugins: [plugin('p', { tools: [save] })] })
    expect((await call('save')).code).toBe('denied')
  })
})

test("the manual's config, map and rule work together", async () => {
  const page = readFileSync(join(import.meta.dirname, '../../../docs/reference/registers.md'))
  const [chips, map, rule] = [...String(page).matchAll(/```toml\n(.*?)```/gs)].map(
    ([, code]) => code,
  )
  const cwd = createFolder({ 'claw.toml': chips + rule, 'pca9552.toml': map })
  const bench = createBench({ i2c: { 96: new RegisterChip() } })
  const { call } = await start(undefined, { cwd, only: [bench.plugin] })
  const args = { name: 'leds', register: 'LS0', fields: 'LED0=off LED1=2', confirm: true }
  expect((await call('register_write', args)).data).toEqual({ before: 0, after: 0b1001 })
  const raw = { addr: 0x60, register: 1, data: '00 00', confirm: true }
  expect((await call('i2c_write', raw)).code).toBe('denied')
})

test('a Peripheral brings its own map, whose groups are listed and not read', async () => {
  const memory = new Map([[0x4000_4400, Uint8Array.of(0xc0, 0, 0, 0x80)]])
  const fields = [{ name: 'TE', lowBit: 3, width: 1 }]
  const registers = {
    load: async () => [
      { name: 'USART2.CR', address: 0x4000_4400, bytes: 4, order: 'little', fields },
    ],
    read: async ({ address }) => memory.get(address),
    write: async ({ address }, bytes) => void memory.set(address, bytes),
  }
  const boards = [board('mcu', { registers })]
  const { call, claw } = await start({ plugins: [plugin('p', { boards })] })
  expect(names(claw)).toContain('register_write')
  expect((await call('register_read')).data).toEqual({ registers: {}, groups: ['USART2'] })
  await call('register_write', { register: 'usart2.cr', fields: 'TE=1', confirm: true })
  expect((await call('register_read', { registers: ['USART2'] })).data.registers).toEqual({
    'USART2.CR': { value: 0x8000_00c8, fields: { TE: 1 } },
  })
})
