import { type Chip, type DeclaredChip, nearest, type RegisterBytes } from '@claw/core'
import type { Setup } from './config/setup.js'
import { configError } from './config/toml-file.js'
import type { Device } from './devices/device.js'
import { nameKey } from './name-key.js'
import type { PluginLoader } from './plugins/plugin-loader.js'

/** The file is read at each call, so that its author can try a change at once. */
function registerLoader(file?: string, chip?: Chip, width: RegisterBytes = 1) {
  if (file)
    return async () => (await import('./config/register-map.js')).readRegisterMap(file, width)
  const { registers } = chip ?? {}
  return registers && (async () => registers)
}

/** The config's `[[chips]]`: what the operator vouches is on each bus. */
export class DeclaredChips {
  readonly all: DeclaredChip[] = []

  constructor(
    { config, source }: Setup,
    plugins: PluginLoader,
    private readonly devices: () => Device[],
    protectFile: (path: string) => string,
  ) {
    for (const [index, entry] of config.chips.entries()) {
      const refuse = (message: string) => configError(source, `chips[${index}]${message}`)
      const { name, device, via, register_bytes } = entry
      const chip = entry.chip === undefined ? undefined : plugins.chips.find(entry.chip)
      if (entry.chip !== undefined && !chip && !plugins.incomplete) {
        const guess = nearest(entry.chip, plugins.chips.names)
        throw refuse(
          `.chip: no plugin knows "${entry.chip}". ${guess ? `Did you mean "${guess}"? ` : ''}` +
            'For a part with no driver, give register_bytes instead.',
        )
      }
      if (this.all.some((other) => nameKey(other.name) === nameKey(name))) {
        throw refuse(`.name: two chips are named "${name}". Rename one.`)
      }
      const addr = entry.addr ?? (chip?.addresses?.length === 1 ? chip.addresses[0] : undefined)
      if (addr === undefined && (chip ? chip.bus === 'i2c' : entry.chip === undefined)) {
        throw refuse(': "addr" is required for a chip on I2C.')
      }
      const file = entry.registers === undefined ? undefined : protectFile(entry.registers)
      const registerBytes = register_bytes ?? chip?.registerBytes ?? (file ? 1 : undefined)
      if (file && chip?.bus === 'spi') {
        throw refuse('.registers: a register map is for a chip on I2C. Use spi_transfer.')
      }
      this.all.push({
        name,
        chip,
        device,
        addr,
        via,
        registerBytes,
        loadRegisters: registerLoader(file, chip, registerBytes),
      })
    }
  }

  /** An entry that names no device holds only while one device has its bus. */
  on(device: Device): DeclaredChip[] {
    return this.all.filter((entry) => {
      if (entry.device !== undefined) return device.answersTo(entry.device)
      const bus = entry.chip?.bus ?? 'i2c'
      const [only, other] = this.devices().filter(({ capabilities }) => capabilities[bus])
      return only === device && !other
    })
  }

  declarations(device: Device, chip: Chip, addr?: number): DeclaredChip[] {
    return this.on(device).filter(
      (entry) => entry.chip?.name === chip.name && (chip.bus === 'spi' || entry.addr === addr),
    )
  }

  /** The narrowest width that may answer there, since a byte beyond it is data. */
  registerBytes(device: Device, addr: number): RegisterBytes | undefined {
    if (this.all.length === 0) return undefined
    const widths = this.on(device).flatMap(({ addr: own, via, registerBytes }) => {
      if (via?.addr === addr) return 0
      if (own !== addr || registerBytes === undefined) return []
      // With its switch closed or turned elsewhere, a stranger may have the address.
      return via && registerBytes === 2 ? [] : registerBytes
    })
    return widths.length > 0 ? (Math.min(...widths) as RegisterBytes) : undefined
  }
}
