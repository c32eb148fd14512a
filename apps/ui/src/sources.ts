// Tells which thing a call reads, however the call names it. The page uses this too.
import type { Device, Source } from './bench-state.js'

type Args = Record<string, unknown>
type Identity = { title: string; args: Args; id?: string }

export const hexAddress = (addr: number) => `0x${addr.toString(16).toUpperCase().padStart(2, '0')}`

const same = (name: string, given: unknown) =>
  name.toLowerCase() === String(given).trim().toLowerCase()

const identifyPin =
  (capability: string) =>
  (device: Device, { pin: given }: Args): Identity | undefined => {
    const named = Object.entries(device.named_pins)
    const pin =
      named.find(([label]) => same(label, given))?.[1].pin ??
      device.pins[capability]?.find((name) =>
        [name, ...(device.pin_aliases[name] ?? [])].some((each) => same(each, given)),
      )
    if (pin === undefined) return undefined
    const label = named.find(([, each]) => each.pin === pin)?.[0]
    return { id: pin, title: label ?? pin, args: { pin } }
  }

function identifySensor({ chips }: Device, { name, addr, chip }: Args): Identity | undefined {
  const declared = chips.filter((each) =>
    name ? same(each.name, name) : addr ? each.addr === Number(addr) : same(each.chip ?? '', chip),
  )
  const [only] = declared
  if (only && declared.length === 1) return { title: only.name, args: { name: only.name } }
  if (!Number.isInteger(Number(addr || Number.NaN))) return undefined
  const id = hexAddress(Number(addr))
  return {
    id,
    title: `${chip ?? 'sensor'} at ${id}`,
    args: { addr: id, ...(chip ? { chip } : {}) },
  }
}

export const channelsOf = ({ limits }: Device) =>
  (limits.supply?.channels ?? []) as { channel: number; name?: string }[]

function identifyChannel(device: Device, { channel: given }: Args): Identity | undefined {
  const [found, ...others] = channelsOf(device).filter(
    ({ channel, name = '' }) => !given || same(name, given) || channel === Number(given),
  )
  if (!found || others.length > 0) return undefined
  // This is also the name of its held output.
  const title = found.name ?? `channel ${found.channel}`
  return { title, args: { channel: String(found.channel) } }
}

const identifyPoint = (_: Device, { point }: Args): Identity | undefined =>
  point ? { title: String(point), args: { point } } : undefined

const wholeDevice = ({ name }: Device): Identity => ({ title: name, args: {} })

const READS = new Map<string, (device: Device, args: Args) => Identity | undefined>([
  ['gpio_read', identifyPin('gpio')],
  ['adc_read', identifyPin('adc')],
  ['sensor_read', identifySensor],
  ['supply_read', identifyChannel],
  ['modbus_read', identifyPoint],
  ['debug_status', wholeDevice],
  ['i2c_scan', wholeDevice],
  ['i2c_identify', (device, { addr }) => (addr ? undefined : wholeDevice(device))],
])

/** Returns undefined for a call that is not a reading, or whose target is in doubt. */
export function sourceOf(devices: readonly Device[], tool: string, args: Args): Source | undefined {
  const found = devices
    .filter(({ name, tools }) => (args.device ? same(name, args.device) : tools.includes(tool)))
    .flatMap((each) => {
      const identity = READS.get(tool)?.(each, args)
      if (!identity) return []
      const { title, id = title } = identity
      const { name: device } = each
      const key = JSON.stringify([device, tool, id])
      return [{ key, device, title, tool, args: { device, ...identity.args } }]
    })
  return found.length === 1 ? found[0] : undefined
}
