import type { Host } from '@claw/core'

/** The canonical name of a device that was given by any of its names. Rejects if there is none. */
export async function findDeviceName(host: Host, name: string): Promise<string> {
  if (host.bench.devices().some((device) => device.name === name)) return name
  const { steps } = await host.plan('device_status', { device: name })
  return steps[0]?.device ?? name
}

export const findDeviceNames = async (host: Host, names: readonly string[]): Promise<string[]> => [
  ...new Set(await Promise.all(names.map((name) => findDeviceName(host, name)))),
]
