import { type Capability, ClawError, formatHex, type Pin } from '@claw/core'
import type { DeviceControl } from '@claw/tools'
import type { Roster } from '../calls/roster.js'
import type { Stopper } from '../calls/stopper.js'
import type { Clients } from '../clients.js'
import type { DeclaredChips } from '../declared-chips.js'
import { type CapabilityTable, limitsOf } from '../plugins/capability-table.js'
import type { Hooks } from '../plugins/hooks.js'
import type { PolicyFiles } from '../policy/policy-files.js'
import { describePolicy } from '../policy/policy-text.js'
import type { ToolRegistry } from '../tools/tool-registry.js'
import type { Device } from './device.js'
import type { DeviceChoice } from './device-choice.js'
import type { DeviceRegistry } from './device-registry.js'
import type { Latches } from './latches.js'

interface Parts {
  readonly registry: DeviceRegistry
  readonly choice: DeviceChoice
  readonly chips: DeclaredChips
  readonly capabilities: CapabilityTable
  readonly tools: ToolRegistry
  readonly policies: PolicyFiles
  readonly latches: Latches
  readonly roster: Roster
  readonly stopper: Stopper
  readonly clients: Clients
  readonly hooks: Hooks
  /** What is wrong with the plugins or the config. */
  notes(): string[]
}

function entryOf(device: Device, { chips: declared, latches }: Parts) {
  const { name, boardType, state, capabilities, details } = device.info
  const kinds = Object.keys(capabilities) as Capability[]
  const chips = declared
    .on(device)
    .map(({ name, chip, addr }) =>
      [name, chip && `(${chip.name})`, addr !== undefined && `at ${formatHex(addr)}`]
        .filter(Boolean)
        .join(' '),
    )
  const identity = {
    name,
    board_type: boardType,
    capabilities: kinds.filter((kind) => capabilities[kind]),
    state,
  }
  const labels = device.pins.labelled().map(({ label }) => label)
  const latch = latches.on(device)
  return {
    ...identity,
    ...details,
    ...identity,
    ...(labels.length > 0 ? { named_pins: labels } : {}),
    ...(chips.length > 0 ? { chips } : {}),
    ...(latch ? { latched: latch.reason } : {}),
    ...(device.trouble ? { error: device.trouble.message } : {}),
  }
}

function pinsAndLimits(device: Device, table: CapabilityTable) {
  const pins: Record<string, string[]> = {}
  const limits: Record<string, object> = {}
  for (const definition of table.of(device)) {
    const { name } = definition
    const entry = limitsOf(device.capabilities, name)
    if (definition.pins) pins[name] = (entry as { pins: Pin[] }).pins.map((pin) => pin.name)
    if (definition.describe) limits[name] = definition.describe(entry as never)
  }
  const named = device.pins
    .labelled()
    .map(({ label, name, activeLow, safe, maxOnMs }) => [
      label,
      { pin: name, active_low: activeLow || undefined, safe, max_on_ms: maxOnMs },
    ])
  return { pins, named_pins: Object.fromEntries(named), limits }
}

const aliasesOf = (device: Device, table: CapabilityTable) =>
  Object.fromEntries(
    table
      .of(device)
      .filter(({ pins }) => pins)
      .flatMap(({ name }) => (limitsOf(device.capabilities, name) as { pins: Pin[] }).pins)
      .map(({ name, aliases = [] }) => [name, aliases]),
  )

/** All that is known of the devices without touching them, for a program to draw. */
export const surveyDevices = (parts: Parts) => ({
  devices: parts.registry.all.map((device) => ({
    ...entryOf(device, parts),
    ...pinsAndLimits(device, parts.capabilities),
    pin_aliases: aliasesOf(device, parts.capabilities),
    chips: parts.chips.on(device).map(({ name, chip, addr }) => ({ name, chip: chip?.name, addr })),
    tools: parts.tools.namesFor(device),
  })),
  notes: parts.notes(),
  started: performance.timeOrigin,
})

/** A fresh check, unless a call is at work on the device: that call is not disturbed. */
async function examine(
  device: Device,
  roster: Roster,
): Promise<{ healthy: boolean; note?: string }> {
  if (device.connection.state.name === 'lent')
    return { healthy: true, note: 'It is being flashed, so it was not checked.' }
  const tookTurn = device.queue.tryTake()
  // Inside a batch, the turn is already this call's own.
  const isShared = roster.all.filter(({ devices }) => devices.has(device)).length > 1
  if (device.connected && !tookTurn && isShared)
    return { healthy: true, note: 'A call is running on it, so it was not checked.' }
  try {
    await device.connection.connect()
    if (!(await device.checkHealth())) return { healthy: false }
    const status = await device.sender.whileAcquired('reading its status', async () =>
      device.peripheral?.status?.(),
    )
    return { ...status, healthy: true }
  } catch (error) {
    device.noteError(ClawError.from(error).message)
    return { healthy: false }
  } finally {
    if (tookTurn) device.queue.release()
  }
}

/** The runtime's side of the `device_*` tools. */
export function createDeviceControl(parts: Parts): DeviceControl {
  const { registry, choice, policies } = parts
  return {
    find: (name) => choice.named(name).name,

    async list() {
      await registry.refresh()
      const devices = registry.all.map((device) => {
        const settings = registry.settingsOf(device)
        return { ...entryOf(device, parts), ...(settings ? { settings } : {}) }
      })
      return { devices, notes: parts.notes() }
    },

    async status(name) {
      const device = choice.named(name)
      if (!device.connected) await registry.refresh()
      const health = await examine(device, parts.roster)
      const entry = entryOf(device, parts)
      const policy = describePolicy(policies.policy, device)
      return {
        ...entry,
        ...health,
        ...Object.assign({}, ...[...parts.hooks.status].map((describe) => describe(device.name))),
        ...entry,
        ...pinsAndLimits(device, parts.capabilities),
        tools: parts.tools.namesFor(device),
        ...(policy.length > 0 ? { policy } : {}),
        ...(policies.problem ? { policy_problem: policies.problem } : {}),
        held_outputs: device.outputs.states,
        last_error: device.lastError,
      }
    },

    async stop(name, { origin = { client: '' }, latch = false } = {}) {
      const notes: string[] = []
      let named: Device[] | undefined
      try {
        named = name === undefined ? undefined : [choice.named(name)]
      } catch (error) {
        // Stopping too much is the smaller harm.
        notes.push(`Every device was stopped. ${ClawError.from(error).message}`)
      }
      const reason = latch ? `a stop from ${origin.caller?.user ?? origin.client}` : 'device_stop'
      const { devices, stopped, failures } = await parts.stopper.stop({
        devices: named,
        reason,
        latch,
      })
      if (latch) notes.push('Writes are refused until `claw resume`.')
      for (const device of devices) {
        const notices = device.notices.takeFor(parts.clients.memoryOf(origin, device.name))
        notes.push(...notices.map((notice) => `${device.name}: ${notice}`))
      }
      return { stopped: stopped.map((device) => device.name), notes, failures }
    },
  }
}
