import { ClawError, definePlugin, type Host, type PlannedCall, type PlannedStep } from '@claw/core'
import { findDeviceName, findDeviceNames } from '../device-name.js'
import { Interlock } from './interlock.js'
import { reachesSensor, withoutSwitches } from './overlap.js'
import { type InterlockSettings, options } from './settings.js'

/** The sensor's device is away. That trips the interlock, and is no mistake in the config. */
const ABSENT = ['no_device', 'disconnected', 'permission', 'busy']

async function planSensor(host: Host, { tool, args }: InterlockSettings) {
  try {
    return (await host.plan(tool, args)).steps
  } catch (error) {
    if (ABSENT.includes(ClawError.from(error).code)) return []
    throw error
  }
}

async function createInterlock(host: Host, settings: InterlockSettings): Promise<Interlock> {
  try {
    if ((await planSensor(host, settings)).some((step) => step.writes)) {
      throw new Error(`an interlock may only read, and this ${settings.tool} call writes.`)
    }
    const devices = settings.stop && (await findDeviceNames(host, settings.stop))
    return new Interlock(host, settings, devices)
  } catch (error) {
    const { message } = ClawError.from(error)
    throw new ClawError('invalid_config', `the interlock "${settings.name}": ${message}`)
  }
}

async function checkResume(host: Host, interlocks: Interlock[], { args }: PlannedCall) {
  const { device } = args as { device?: unknown }
  const name = device ? await findDeviceName(host, String(device)) : undefined
  const concerned = interlocks.filter((each) => name === undefined || each.guards(name))
  await Promise.all(concerned.map((each) => each.requireGoodReading()))
}

/** Starts the interlocks of the devices that a call uses. A write waits for their first reading. */
async function startFor(interlocks: Interlock[], steps: readonly PlannedStep[]) {
  for (const interlock of interlocks.filter(({ state }) => state === 'idle')) {
    const guarded = steps.filter(({ device }) => device !== undefined && interlock.guards(device))
    if (guarded.length === 0) continue
    const firstReading = interlock.start()
    if (!guarded.some((step) => step.writes)) continue
    await firstReading
    interlock.requireOk()
  }
}

async function writesToSensor(host: Host, interlocks: Interlock[], steps: readonly PlannedStep[]) {
  const writes = steps.filter((step) => step.writes && !step.keepsReadingsTrue)
  if (writes.length === 0) return false
  const sensors = await Promise.all(
    // If policy now denies the reading, the interlock trips, and the write is refused for that.
    interlocks.map(({ settings }) => planSensor(host, settings).catch(() => [])),
  )
  return sensors
    .flat()
    .map((sensor) => withoutSwitches(sensor, host.bench.chips))
    .some((sensor) => writes.some((step) => reachesSensor(step, sensor)))
}

/** The config's `[[interlocks]]`. */
export const interlocksPlugin = definePlugin({
  name: 'interlocks',
  apiVersion: 1,
  options,
  async start(host) {
    const interlocks = await Promise.all(
      host.options.interlocks.map((settings) => createInterlock(host, settings)),
    )
    host.report(() => ({ interlocks: interlocks.map((each) => each.describe()) }))
    if (interlocks.length === 0) return undefined

    host.addStatus((device) => {
      const guarding = interlocks.filter((each) => each.guards(device))
      return guarding.length > 0 ? { interlocks: guarding.map((each) => each.summarize()) } : {}
    })
    host.admit(async (call) => {
      if (call.plugin === 'interlocks') return undefined
      if (call.tool === 'operator/resume') await checkResume(host, interlocks, call)
      if (host.longLived) await startFor(interlocks, call.steps)
      return (await writesToSensor(host, interlocks, call.steps)) ? 'ask' : undefined
    })
    host.guard(({ device, turnsOn }) => {
      if (!turnsOn) return
      for (const interlock of interlocks.filter((each) => each.guards(device))) {
        if (!host.longLived) {
          const { name } = interlock.settings
          const message =
            `the interlock "${name}" guards this device, and a one-shot command cannot keep it ` +
            'running. Start `claw serve` first.'
          throw new ClawError('denied', message, { interlock: name })
        }
        interlock.requireOk()
      }
    })
    if (host.served) for (const interlock of interlocks) void interlock.start()
    return () => {
      for (const interlock of interlocks) interlock.close()
    }
  },
})
