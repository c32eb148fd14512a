import type { Capabilities, DeclaredChip } from '@claw/core'
import type { I2cPart, Parts, SpiPart } from './part.js'
import { Bme280 } from './parts/bme280.js'
import { Ds3231 } from './parts/ds3231.js'
import { Eeprom, isEeprom } from './parts/eeprom.js'
import { I2cSwitch, SwitchedParts } from './parts/i2c-switch.js'
import { Modem } from './parts/modem.js'
import { RegisterChip } from './parts/register-chip.js'
import { SpiFlash } from './parts/spi-flash.js'
import { Tmp102 } from './parts/tmp102.js'

/** By the driver's name. The parts in one row have their readings in the same registers. */
const MODELS: [names: RegExp, create: () => I2cPart][] = [
  [/^(tmp10[25]|tmp112|lm75[ab]?)$/, () => new Tmp102()],
  [/^bme280$/, () => new Bme280()],
  [/^ds(3231|1307|1338)$/, () => new Ds3231()],
]

function modelOf(driver = ''): I2cPart {
  if (isEeprom(driver)) return new Eeprom({ chip: driver })
  return MODELS.find(([names]) => names.test(driver))?.[1]() ?? new RegisterChip()
}

/** The buses that a device has, with a model of each chip that the config declares on it. */
export function partsFor({ i2c, spi, serial }: Capabilities, chips: readonly DeclaredChip[]) {
  const bus: Record<number, I2cPart> = {}
  const flash = spi && new SpiFlash()
  const byName = new Map<string, I2cPart | SpiPart | undefined>()
  const fitted = <T extends I2cPart>(addr: number, Part: new () => T): T => {
    const part = bus[addr] instanceof Part ? bus[addr] : new Part()
    bus[addr] = part
    return part
  }
  for (const { name, chip, addr, via } of chips) {
    const part = addr === undefined ? undefined : modelOf(chip?.name)
    byName.set(name, part ?? flash)
    if (!part || addr === undefined) continue
    if (via) {
      const gate = fitted(via.addr, I2cSwitch)
      fitted(addr, SwitchedParts).add(part, () => gate.isOpen(via.channel))
    } else bus[addr] ??= part
  }
  const parts: Parts = { i2c: i2c && bus, spi: flash, uart: serial && new Modem() }
  return { parts, byName }
}
