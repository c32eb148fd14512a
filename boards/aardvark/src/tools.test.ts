import { describe, expect, it } from 'vitest'
import { connect, MISO, MOSI, SDA, SS } from '../test/device.js'
import { hasCompiler } from '../test/mock-aardvark.js'

const { signal } = new AbortController()

describe.runIf(hasCompiler)('gpio_aardvark', () => {
  it('reads all six pins as a mask', async () => {
    const { adapter, call } = await connect()
    Object.assign(adapter, { forced: 0x3f, forcedLevels: SDA | MOSI })
    expect(await call('gpio_aardvark')).toMatchObject({
      output: '0x12: SCL 0, SDA 1, MISO 0, SCK 0, MOSI 1, SS 0',
      data: { value: 0x12 },
    })
  })

  it('sets the outputs in the mask, and lets go of the others', async () => {
    const { adapter, call, write } = await connect()
    await write('MISO', 'high')
    expect(await call('gpio_aardvark', { direction: '0x30', value: 0x2f })).toMatchObject({
      output: 'MISO input, MOSI low, SS high',
      data: { value: SS },
    })
    expect(adapter).toMatchObject({ mode: 2, direction: SS | MOSI, latches: SS })
    await call('gpio_aardvark', { direction: 0, value: 0 })
    expect(adapter.direction).toBe(0)
  })

  it('floats no output to read, and names the pins that it left out', async () => {
    const { adapter, call, write } = await connect()
    await write('MISO', 'high')
    const { output, data } = await call('gpio_aardvark')
    expect(output).toContain('a bus has them: SCL, SDA')
    expect(data.value).toBe(MISO)
    expect(adapter.configures).toBe(1)
  })

  it.each([
    { direction: 1 },
    { value: 0 },
    { direction: 0x40, value: 0 },
    { direction: '20', value: 0 },
  ])('refuses %j', async (args) => {
    const { adapter, call } = await connect()
    expect(await call('gpio_aardvark', args)).toMatchObject({ code: 'invalid_argument' })
    expect(adapter.opens).toBe(0)
  })
})

describe.runIf(hasCompiler)('aardvark_configure', () => {
  it('gives the state in force, which outlasts the settings of the config', async () => {
    const { adapter, call, probe } = await connect({ i2c_khz: 100, pullups: true })
    adapter.hardware = 0x0200
    expect((await call('aardvark_configure', { i2c_khz: 800, pullups: false })).output).toBe(
      'mode spi_i2c, i2c_khz 663, spi_khz 1000, pullups false, target_power false',
    )
    await probe()
    expect(adapter).toMatchObject({ i2cKhz: 663, i2cPullups: 0 })
  })

  it('denies target power unless the device allows it, by either route', async () => {
    const { adapter, call, send } = await connect()
    expect(await call('aardvark_configure', { target_power: true })).toMatchObject({
      code: 'denied',
      error: expect.stringContaining('allow_target_power = true'),
    })
    await expect(send('aardvark/configure', { target_power: true })).rejects.toMatchObject({
      code: 'denied',
    })
    expect(adapter.opens).toBe(0)
    adapter.power = 3
    await call('aardvark_configure', { target_power: false })
    expect(adapter.power).toBe(0)
  })

  it('turns allowed target power on, and the safe state turns it off', async () => {
    const { adapter, call, peripheral } = await connect({ allow_target_power: true })
    expect((await call('aardvark_configure', { target_power: true })).data.target_power).toBe(true)
    expect(adapter.power).toBe(3)
    await peripheral.makeSafe(signal)
    expect(adapter.power).toBe(0)
  })

  it.each([{}, { i2c_khz: 0 }, { i2c_khz: 801 }, { i2c_khz: 100, mode: 'gpio' }])(
    'refuses %j',
    async (args) => {
      const { adapter, call } = await connect()
      expect(await call('aardvark_configure', args)).toMatchObject({ code: 'invalid_argument' })
      expect(adapter.opens).toBe(0)
    },
  )
})

describe.runIf(hasCompiler)('the status', () => {
  it('is what an earlier program left, and changes none of it', async () => {
    const { adapter, peripheral } = await connect({ i2c_khz: 100 })
    Object.assign(adapter, { mode: 2, i2cKhz: 400, power: 3, i2cPullups: 3 })
    expect(await peripheral.status()).toEqual({
      mode: 'i2c_gpio',
      i2c_khz: 400,
      pullups: true,
      target_power: true,
      gpio_outputs: {},
      versions: { library: '6.00', firmware: '3.51', hardware: '3.00' },
    })
    expect(adapter).toMatchObject({ configures: 0, power: 3 })
  })

  it('says that a configuration which failed half way has changed the adapter', async () => {
    const { adapter, call } = await connect()
    adapter.hardware = 0x0102
    const result = await call('aardvark_configure', { i2c_khz: 400, pullups: true })
    expect(result).toMatchObject({ success: false, data: { changed: true } })
  })

  it('leaves out the switches that old hardware lacks, which is safe without them', async () => {
    const { adapter, peripheral, call } = await connect()
    adapter.hardware = 0x0102
    await peripheral.makeSafe(signal)
    expect(await peripheral.status()).toMatchObject({ pullups: undefined, target_power: undefined })
    expect(await call('aardvark_configure', { pullups: true })).toMatchObject({
      code: 'unsupported',
    })
  })
})
