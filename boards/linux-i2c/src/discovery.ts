import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { arg, ClawError, type Found } from '@claw/core'

export interface Settings {
  bus: number
}

export const ENABLE_I2C =
  'Turn I2C on (on a Raspberry Pi: sudo raspi-config nonint do_i2c 0), or run: sudo modprobe i2c-dev'

/**
 * The adapter names of a Raspberry Pi's HDMI ports (Pi 1 to 3, Pi 4, Pi 5), where a write can
 * damage a monitor's EDID. Their bus numbers change between kernels.
 */
const PI_HDMI_ADAPTER = /i2c@7e805000|^fef0[49]500\.i2c|^107d5082[08]0\.i2c/

const BUS_NAME = /^(?:\/dev\/)?i2c-?(\d{1,7})$/i

const foundBus = (bus: number) => ({ id: `i2c-${bus}`, name: `i2c${bus}`, settings: { bus } })

export const settings = arg.object({
  bus: arg.string().map((text, refuse) => {
    const digits = /^(?:(?:\/dev\/)?i2c-?)?(\d{1,7})$/i.exec(text.trim())?.[1]
    return Number(digits ?? refuse('write the bus as 1 or "/dev/i2c-1".'))
  }),
})

export const busPath = (root: string, bus: number): string => join(root, `dev/i2c-${bus}`)

/** What the kernel calls the bus, which tells the header's from a display's. */
export function adapterName(root: string, bus: number): string | undefined {
  const file = join(root, `sys/class/i2c-dev/i2c-${bus}/name`)
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined
}

/** A Pi's HDMI buses become devices only if the config names them. */
export function discoverBuses(root: string): Found<Settings>[] {
  const all = readdirSync(join(root, 'dev'))
    .flatMap((node) => /^i2c-(\d+)$/.exec(node)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b)
  const buses = all.filter((bus) => !PI_HDMI_ADAPTER.test(adapterName(root, bus) ?? ''))
  if (buses.length === 0) {
    const except = all.length > 0 ? " except those of the Pi's HDMI ports" : ''
    throw new ClawError('no_device', `there is no /dev/i2c-*${except}. ${ENABLE_I2C}`)
  }
  return buses.map(foundBus)
}

/** Bus 1 is the one on a Pi's header. */
export function foundAs(name = 'i2c1'): Found<Settings> | undefined {
  const digits = BUS_NAME.exec(name)?.[1]
  return digits === undefined ? undefined : { ...foundBus(Number(digits)), aliases: [name] }
}
