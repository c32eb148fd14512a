import { configError } from './toml-file.js'

/** The tools that are off until switched on, and the board that each switch loads. */
export const SWITCHED_BOARDS = new Map([
  ['i2c', '@claw/linux-i2c'],
  ['spi', '@claw/linux-spi'],
  ['serial', '@claw/serial'],
])

/** What `twin` builds its devices from. */
export const SIMULATOR = '@claw/sim'

/** Weakest first. PicoClaw has other tools of its own, whose switches are not ours to read. */
const VARIABLES = [/^PICOCLAW_TOOLS_(I2C|SPI|SERIAL)_ENABLED$/, /^CLAW_TOOLS_(\w+)_ENABLED$/]

function parseSwitch(variable: string, value: string): boolean {
  if (/^(1|t|true|yes|on)$/i.test(value)) return true
  if (/^(0|f|false|no|off)$/i.test(value)) return false
  throw configError(variable, `${JSON.stringify(value)} is neither true nor false.`)
}

/** Each tool's explicit switch, by its name in lower case. The environment beats the file. */
export function readSwitches(
  tools: Record<string, { enabled: boolean }>,
  env: Record<string, string | undefined>,
): Map<string, boolean> {
  const switches = new Map(
    Object.entries(tools).map(([name, { enabled }]) => [name.toLowerCase(), enabled]),
  )
  for (const pattern of VARIABLES) {
    for (const variable of Object.keys(env)) {
      const tool = pattern.exec(variable)?.[1]
      const value = tool && env[variable]?.trim()
      if (value) switches.set(tool.toLowerCase(), parseSwitch(variable, value))
    }
  }
  return switches
}

/** Why this tool is off, if it is. */
export function whyOff(tool: string, switches: Map<string, boolean>): string | undefined {
  const name = tool.toLowerCase()
  const family = name.split('_', 1)[0] ?? name
  const keys = SWITCHED_BOARDS.has(family) ? [name, family] : [name]
  const off = keys.find((key) => switches.get(key) === false)
  if (off) return `${tool} is switched off by tools.${off}.enabled, or its environment variable.`
  if (!SWITCHED_BOARDS.has(name) || switches.get(name)) return undefined
  const variable = `CLAW_TOOLS_${name.toUpperCase()}_ENABLED`
  return `${tool} is off. Set tools.${name}.enabled = true in the config, or ${variable}=true.`
}
