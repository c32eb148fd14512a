import { writeFileSync } from 'node:fs'
import { after, before, describe, test } from 'node:test'
import plugin from '@claw/linux-i2c'
import { createHarness, i2cContract, lifecycleContract } from '@claw/testkit'

const harness = await createHarness(plugin)
const on = (bus) => async () => (await harness.create({ bus })).peripheral

const FULL = {
  peripheral: on(1),
  ram: { addr: 0x50, register: 0x0800, registerBytes: 2 },
  absent: 0x33,
  kernelOwned: 0x49,
}

function actLikePi(isOn) {
  for (const name of ['like_pi', 'eeprom_write_cycle']) {
    writeFileSync(`/sys/module/rig_buses/parameters/${name}`, isOn ? '1' : '0')
  }
}

describe('a full I2C adapter', () => {
  lifecycleContract(test, { peripheral: on(1) })
  i2cContract(test, FULL)
})

describe("a Raspberry Pi's adapter", () => {
  before(() => actLikePi(true))
  after(() => actLikePi(false))
  i2cContract(test, FULL)
})

describe('an SMBus-only adapter', () => {
  i2cContract(test, {
    peripheral: on(0),
    ram: { addr: 0x40, register: 0x80 },
    absent: 0x33,
    smbusOnly: true,
  })
})
