// What can be read on each device: what the config names, and what any client has read or found.
import { computed } from '@preact/signals'
import type { Device, Reading, Source } from '../../src/bench-state.js'
import { channelsOf, hexAddress, sourceOf } from '../../src/sources.js'
import { bench } from '../session/state.js'

export interface FoundChip {
  addr: number
  /** The part, if its ID check passed. */
  chip?: string
  candidates?: string[]
  evidence?: string
}

export const readingsOf = (device: Device, tool: string): Reading[] =>
  bench.readings.value.filter((each) => each.device === device.name && each.tool === tool)

export const readingOf = ({ key }: Source) => bench.readings.value.find((each) => each.key === key)

/** What the latest scan found, with the names from the latest identification. */
export function scanOf(device: Device): { chips: FoundChip[]; reading?: Reading } {
  const [[scan], [identified]] = [
    readingsOf(device, 'i2c_scan'),
    readingsOf(device, 'i2c_identify'),
  ]
  const known = (identified?.data.chips ?? []) as FoundChip[]
  if (!scan || scan.time < (identified?.time ?? 0)) return { chips: known, reading: identified }
  const { addresses = [], busy = [] } = scan.data as Record<string, number[]>
  const chips = [...addresses, ...busy]
    .sort((a, b) => a - b)
    .map((addr) => known.find((each) => each.addr === addr) ?? { addr })
  return { chips, reading: scan }
}

const isSensor = ({ chip = '' }: { chip?: string }) => bench.sensors.value.includes(chip)

/** The arguments of each read that a device is known to have. */
const KNOWN: Record<string, (device: Device) => object[]> = {
  sensor_read: (device) => [
    ...device.chips.filter(isSensor).map(({ name }) => ({ name })),
    ...scanOf(device)
      .chips.filter(isSensor)
      .map(({ addr, chip }) => ({ addr: hexAddress(addr), chip })),
  ],
  supply_read: (device) => channelsOf(device).map(({ channel }) => ({ channel })),
  gpio_read: (device) =>
    [
      ...Object.values(device.named_pins).map(({ pin }) => pin),
      ...Object.keys(bench.held_outputs.value[device.name] ?? {}),
    ]
      .filter((pin) => device.pins.gpio?.includes(pin))
      .map((pin) => ({ pin })),
  adc_read: () => [],
  modbus_read: ({ limits }) =>
    ((limits.modbus?.points ?? []) as { name: string }[]).map(({ name }) => ({ point: name })),
}

export function sourcesOf(device: Device, tool: string): Source[] {
  if (!device.tools.includes(tool)) return []
  const known = (KNOWN[tool]?.(device) ?? []).flatMap(
    (args) => sourceOf([device], tool, { ...args }) ?? [],
  )
  const all = [...known, ...readingsOf(device, tool)]
  return all.filter(({ key }, index) => all.findIndex((each) => each.key === key) === index)
}

export const allSourcesOf = (device: Device) =>
  Object.keys(KNOWN).flatMap((tool) => sourcesOf(device, tool))

export const watchableSources = computed(() => bench.devices.value.flatMap(allSourcesOf))
