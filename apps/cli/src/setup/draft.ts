import { stringify } from 'smol-toml'

/** A config that is yet to be written, and what to tell the person about it. */
export interface Draft {
  plugins: string[]
  devices: Record<string, unknown>[]
  /** Those of `i2c`, `spi` and `serial` that are switched on. */
  tools: string[]
  notes: string[]
}

const POLICY = `# What an agent may do: "write" (when it confirms), "ask" (a person, each time), "read" or "none".
[policy]
access = "write"`

const DEVICES = `# A device that is named here keeps its name, and is listed even while it is unplugged.
# Its pins can have names and safe levels: pins.pump = { pin = "D7", safe = "off" }`

const toToml = (table: object) => stringify(table).trim()

export function formatDraft({ plugins, devices, tools }: Draft): string {
  const entries = devices.map((device) => `[[peripherals.devices]]\n${toToml(device)}`)
  const sections = [
    '# The config for claw. Check it with `claw doctor`.',
    `# The plugins to load. A board's plugin discovers its devices.\n${toToml({ plugins })}`,
    ...(entries.length > 0 ? [`${DEVICES}\n${entries.join('\n\n')}`] : []),
    ...tools.map((tool) => `[tools.${tool}]\nenabled = true`),
    POLICY,
  ]
  return `${sections.join('\n\n')}\n`
}
