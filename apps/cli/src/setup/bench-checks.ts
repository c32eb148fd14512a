import type { Claw, PluginReport, StandardTools } from '@claw/core'
import { interrupted } from '../lifetime.js'
import type { Finding } from './finding.js'

export type DeviceEntry = StandardTools['device_list']['data']['devices'][number]

export async function listDevices(claw: Claw): Promise<DeviceEntry[]> {
  const { data } = await claw.call('device_list', {}, { client: 'cli' })
  return data.devices ?? []
}

const checkPlugin = ({ name, status, reason }: PluginReport): Finding =>
  status === 'loaded'
    ? { status: 'ok', subject: name, message: 'Loaded.' }
    : { status: 'problem', subject: name, code: 'unsupported', message: reason ?? status }

/** Opening a port can reset a board, so only a device that the config names is tried. */
async function checkDevice(
  claw: Claw,
  { name, settings, error }: DeviceEntry,
): Promise<Finding | Finding[]> {
  if (error) return { status: 'problem', subject: name, code: 'no_device', message: String(error) }
  if (settings) {
    const message = `Found, and not opened. To try it: claw device status ${name}`
    return { status: 'ok', subject: name, message }
  }
  const options = { client: 'cli', signal: interrupted }
  const result = await claw.call('device_status', { device: name }, options)
  if (!result.success) {
    return { status: 'problem', subject: name, code: result.code, message: result.error }
  }
  const { healthy, hints } = result.data
  if (healthy) {
    const toHint = (hint: unknown): Finding => ({
      status: 'hint',
      subject: name,
      message: String(hint),
    })
    return [
      { status: 'ok', subject: name, message: 'It connects, and passes its health check.' },
      ...(Array.isArray(hints) ? hints.map(toHint) : []),
    ]
  }
  const message = String(
    result.data.error ?? result.data.last_error ?? 'It fails its health check. Check its cable.',
  )
  return { status: 'problem', subject: name, code: 'disconnected', message }
}

export async function checkBench(
  claw: Claw,
  devices: DeviceEntry[],
  warnings: string[],
): Promise<Finding[]> {
  const findings = await Promise.all(devices.map((device) => checkDevice(claw, device)))
  const plugins = claw.plugins().map(checkPlugin)
  const unsaid = warnings.filter((text) => !plugins.some(({ message }) => text.includes(message)))
  const mistakes = unsaid.map(
    (message): Finding => ({
      status: 'problem',
      subject: 'config',
      code: 'invalid_config',
      message,
    }),
  )
  return [...mistakes, ...plugins, ...findings.flat()]
}
