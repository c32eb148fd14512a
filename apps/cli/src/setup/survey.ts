import { type Claw, ClawError } from '@claw/core'
import { type DeviceEntry, listDevices } from './bench-checks.js'
import type { Draft } from './draft.js'
import { findInstalledBoards } from './installed-boards.js'
import { findAttachedKinds, howToInstall, KINDS, listKinds } from './known-hardware.js'
import type { Machine } from './machine.js'

/** Each of these serves any board, so it is listed whenever it is installed. */
const COMPANIONS = ['@claw/chips', '@claw/datasheet']

/** The entry that pins a device by its serial number, if it has one that no other shares. */
function pin(device: DeviceEntry, all: DeviceEntry[]): Record<string, unknown>[] {
  const { name, board_type, serial_number } = device
  const settings: Record<string, unknown> = Object(device.settings)
  if (settings.serial_number) return [{ name, board_type, ...settings }]
  const sharing = all.filter((other) => other.serial_number === serial_number)
  if (!serial_number || !settings.port) return []
  // `ttyUSB0` would be a false name once the port has another path.
  const number = all.filter((other) => other.board_type === board_type).indexOf(device)
  const entry = { name: `${board_type}${number}`, board_type, ...settings }
  // The ports of one USB device share its serial number, and only their stable paths differ.
  return [sharing.length > 1 ? entry : { ...entry, port: undefined, serial_number }]
}

type Boot = (plugins: string[]) => Promise<Claw>

/** A board that needs options cannot load with no config, and must not keep the others out. */
async function whyUnloadable(plugin: string, bootWith: Boot): Promise<string | undefined> {
  try {
    await (await bootWith([plugin])).close()
    return undefined
  } catch (error) {
    return `${plugin} was left out: ${ClawError.from(error).message}`
  }
}

/** Drafts a config from what the installed boards discover. Discovery opens no port. */
export async function survey(machine: Machine, bootWith: Boot): Promise<Draft> {
  const installed = findInstalledBoards(machine)
  const attached = findAttachedKinds(machine, listKinds(installed))
  const plugins = KINDS.map(({ plugin }) => plugin).filter(machine.isInstalled)
  const leftOut: string[] = []
  for (const { plugin, mistake } of installed.filter(({ plugin }) => !plugins.includes(plugin))) {
    const why = mistake
      ? `${plugin} was left out. ${mistake}`
      : await whyUnloadable(plugin, bootWith)
    if (why) leftOut.push(why)
    else plugins.push(plugin)
  }
  const claw = await bootWith(plugins)
  const devices = await listDevices(claw).finally(() => claw.close())
  const isAttached = (name: string) => attached.some(({ plugin }) => plugin === name)
  const boards = claw
    .plugins()
    .map((report) => ({ ...report, name: report.source ?? report.name }))
    .filter(({ name, devices }) => devices.length > 0 || isAttached(name))
  const missing = attached.filter(({ plugin }) => !machine.isInstalled(plugin))

  const notes = [
    ...devices.map(({ name, board_type }) => `Found ${name} (${board_type}).`),
    ...boards.flatMap(({ name, reason }) => (reason ? `${name} cannot work yet: ${reason}` : [])),
    ...leftOut,
    ...missing.map((kind) => `The ${kind.name} needs ${kind.plugin}: ${howToInstall(kind)}`),
  ]
  return {
    plugins: [...boards.map(({ name }) => name), ...COMPANIONS.filter(machine.isInstalled)],
    devices: devices.flatMap((device) => pin(device, devices)),
    tools: [],
    notes: notes.length > 0 ? notes : ['Found no hardware. `claw demo` and --sim need none.'],
  }
}
