import { arg, type Level, type Parsed, type Plugin } from '@claw/core'
import { isTable } from '../validator.js'

const optionalTable = <Shape extends Parameters<typeof arg.object>[0]>(shape: Shape) =>
  arg.object(shape).default({})

const name = arg
  .string()
  .map((text, refuse) =>
    /^[^\p{Cc}]{1,64}$/u.test(text.trim())
      ? text.trim()
      : refuse('a name is 1 to 64 printable characters.'),
  )

const access = arg.choice(['write', 'ask', 'read', 'none'])

/** An empty list would match nothing, which is never what a rule means. */
const someOf = <T>(item: Parameters<typeof arg.list<T>>[0]) =>
  arg
    .list(item)
    .map((items, refuse) =>
      items.length > 0 ? items : refuse('the list is empty. Fill it, or remove the key.'),
    )
    .optional()

/** One address, or a range such as "0x50-0x57". */
const addresses = arg.custom({}, (value, refuse) => {
  const ends = typeof value === 'string' ? value.split(/[-–]/, 3) : [value]
  const [from = 0, to = from] = ends.map((end) => arg.address().parse(end))
  if (ends.length > 2 || to < from) refuse('write a range as "0x50-0x57".')
  return Array.from({ length: to - from + 1 }, (_, index) => from + index)
})

const ruleKeys = arg.object({
  device: someOf(arg.string()),
  addr: someOf(addresses).map((ranges) => ranges?.flat()),
  pins: someOf(arg.pin()),
  tool: someOf(arg.string()),
  access: access.optional(),
  counts_as: arg.choice(['read']).optional(),
})

/** The other keys are the capabilities' to check, once the plugins have loaded. */
const rule = arg.record().map(
  ({ device, addr, pins, tool, access, counts_as, ...others }): RuleEntry => ({
    ...ruleKeys.parse({ device, addr, pins, tool, access, counts_as }),
    ...others,
  }),
)

const policy = optionalTable({
  access: access.default('write'),
  files: arg.list(arg.string()).optional(),
  rules: arg.list(rule).default([]),
})

const pinTable = arg.object({
  pin: arg.pin(),
  active_low: arg.boolean().default(false),
  safe: arg.level().optional(),
  max_on_ms: arg.integer({ min: 1, max: 2 ** 31 - 1 }).optional(),
})

const pin = arg
  .custom({}, (value) => pinTable.parse(isTable(value) ? value : { pin: value }))
  .map(({ pin, active_low: activeLow, safe, max_on_ms: maxOnMs }) => {
    const off: Level = activeLow ? 1 : 0
    const levels = { off, on: (1 - off) as Level }
    return { pin, activeLow, safe: typeof safe === 'string' ? levels[safe] : safe, maxOnMs }
  })

const deviceKeys = arg.object({
  name: name.optional(),
  board_type: name,
  pins: arg.record(pin).default({}),
})

/** The keys that are not the runtime's are the board's to check. */
const device = arg.record().map(({ name, board_type, pins, ...settings }) => ({
  ...deviceKeys.parse({ name, board_type, pins }),
  settings,
}))

const chip = arg
  .object({
    name,
    chip: arg.string().optional(),
    device: arg.string().optional(),
    addr: arg.address().optional(),
    register_bytes: arg.choice([0, 1, 2]).optional(),
    registers: arg.string().optional(),
    via: arg.object({ addr: arg.address(), channel: arg.integer({ max: 7 }) }).optional(),
  })
  .map((entry, refuse) =>
    (entry.chip ?? entry.register_bytes ?? entry.registers) === undefined
      ? refuse('give "chip", or "register_bytes" or "registers" for a part with no driver.')
      : entry,
  )

const plugin = arg.custom({}, (value): string | Plugin =>
  isTable(value) ? (value as unknown as Plugin) : arg.string().parse(value).trim(),
)

export const configSchema = arg.object({
  plugins: arg.list(plugin).default([]),
  options: arg.record(arg.record()).default({}),
  peripherals: optionalTable({
    enable: arg.boolean().default(true),
    health_interval_ms: arg.milliseconds({ min: 10 }).default(5000),
    devices: arg.list(device).default([]),
  }),
  chips: arg.list(chip).default([]),
  tools: arg.record(arg.object({ enabled: arg.boolean() })).default({}),
  policy,
  interlocks: arg.list(arg.record()).default([]),
  fleet: optionalTable({
    nats: arg.string().optional(),
    bench: arg.string().optional(),
    labels: arg.record(arg.string()).optional(),
    creds: arg.string().optional(),
    ca: arg.string().optional(),
    cert: arg.string().optional(),
    key: arg.string().optional(),
  }),
  agent: optionalTable({
    base_url: arg.string().optional(),
    model: arg.string().optional(),
    max_steps: arg.integer({ min: 1 }).optional(),
  }),
})

export const policyFileSchema = arg.object({ policy })

export type Access = Parsed<typeof access>
export type RuleEntry = Parsed<typeof ruleKeys> & Record<string, unknown>
export type PolicyTable = Parsed<typeof policy>
export type PinSettings = Parsed<typeof pin>
export type DeviceEntry = Parsed<typeof device>

type Table = Record<string, unknown>

/** A config as an object. It has the keys of `claw.toml`, and is checked in the same way. */
export interface Config {
  plugins?: readonly (string | Plugin)[]
  options?: Record<string, Table>
  peripherals?: {
    enable?: boolean
    health_interval_ms?: number
    devices?: readonly (Table & { board_type: string; name?: string })[]
  }
  chips?: readonly (Table & { name: string })[]
  tools?: Record<string, { enabled: boolean }>
  policy?: {
    access?: Access
    files?: readonly string[]
    rules?: readonly (Table & { access?: Access })[]
  }
  interlocks?: readonly Table[]
  /** Only `claw serve` reads it. */
  fleet?: {
    nats?: string
    bench?: string
    labels?: Record<string, string>
    creds?: string
    ca?: string
    cert?: string
    key?: string
  }
  agent?: { base_url?: string; model?: string; max_steps?: number }
}
