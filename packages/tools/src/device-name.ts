import type { Host } from '@claw/core'

/** The canonical name of a device that was given by any of its names. Rejects if there is none. */
export async function findDeviceName(host: Host, name: string): Promise<string> {
  if (host.bench.devices().some((device) => device.name === name)) return name
  const { steps } = await host.plan('device_status', { device: name })
  return steps[0]?.device ?? name
}

/** One at a time, so that a long list is refused at its first wrong name. */
export async function findDeviceNames(host: Host, names: readonly string[]): Promise<string[]> {
  const found = new Set<string>()
  for (const name of new Set(names)) found.add(await findDeviceName(host, name))
  return [...found]
}
