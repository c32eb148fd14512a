import {
  type CapabilityDefinition,
  nearest,
  type Peripheral,
  type Pin,
  type Plugin,
  type Tool,
} from '@claw/core'
import { isTable } from '../validator.js'
import { checkCapabilityMembers } from './capability-checks.js'
import { checkRanges, checkRegisters } from './chip-registers.js'

// A plugin may be plain JavaScript, so what the types promise is checked here.

function expectMembers(what: string, value: unknown, members: Record<string, string>): void {
  for (const [member, type] of Object.entries(members)) {
    if (isTable(value) && typeof value[member] === type) continue
    throw new Error(`${what} needs "${member}", a ${type}.`)
  }
}

/** The names that every model provider takes. */
const TOOL_NAME = /^[a-zA-Z][\w-]{0,63}$/

export function checkTool(tool: Tool): void {
  expectMembers('each tool', tool, { name: 'string' })
  expectMembers(`the tool ${tool.name}`, tool, { description: 'string', execute: 'function' })
  if (!TOOL_NAME.test(tool.name)) {
    throw new Error(
      `"${tool.name}" is not a valid tool name. Use up to 64 letters, digits, _ and -.`,
    )
  }
  if (!tool.parameters) throw new Error(`the tool ${tool.name} needs "parameters", a schema.`)
}

function checkCapability(capability: CapabilityDefinition): void {
  expectMembers('each capability', capability, { name: 'string', commands: 'object' })
  for (const [key, command] of Object.entries(capability.commands))
    expectMembers(`the Command ${capability.name}.${key}`, command, { inspect: 'function' })
  checkCapabilityMembers(capability)
}

const LISTS = ['boards', 'capabilities', 'chips', 'tools', 'offers', 'uses'] as const
const KEYS = ['name', 'apiVersion', 'options', 'check', 'start', ...LISTS]
const MISTAKEN_KEYS = new Map([
  ['drivers', 'chips'],
  ['driver', 'chips'],
  ['sensors', 'chips'],
  ['devices', 'boards'],
  ['peripherals', 'boards'],
  ['commands', 'capabilities'],
  ['settings', 'options'],
])

/** Other keys have always been allowed, so these are warnings. One such as `version` gets none. */
export function findIgnoredKeys(plugin: Plugin): string[] {
  return Object.entries(plugin).flatMap(([key, value]) => {
    if (KEYS.includes(key)) return []
    const meant = MISTAKEN_KEYS.get(key) ?? nearest(key, KEYS, key.length > 5 ? 2 : 1)
    if (!meant && !(Array.isArray(value) && value.some(isTable))) return []
    const fix = meant ? `Did you mean "${meant}"?` : `Its lists are ${LISTS.join(', ')}.`
    return `claw ignores "${key}" in its manifest. ${fix}`
  })
}

export async function checkManifest(manifest: unknown): Promise<Plugin> {
  if (!isTable(manifest)) throw new Error('its default export is not a plugin manifest.')
  if (manifest.apiVersion !== 1) {
    const version = JSON.stringify(manifest.apiVersion)
    if (!version) throw new Error('its apiVersion is missing. Add apiVersion: 1 to its manifest.')
    throw new Error(
      `its apiVersion is ${version}, and this claw loads 1. Update the older of the two.`,
    )
  }
  expectMembers('the manifest', manifest, { name: 'string' })
  const plugin = manifest as unknown as Plugin
  for (const key of LISTS) {
    if (!Array.isArray(plugin[key] ?? [])) throw new Error(`its "${key}" must be a list.`)
  }
  for (const board of plugin.boards ?? []) {
    expectMembers('each board', board, { type: 'string', create: 'function' })
  }
  for (const chip of plugin.chips ?? []) {
    expectMembers('each chip', chip, { name: 'string', bus: 'string' })
    if (Array.isArray(chip.registers)) await checkRegisters(chip)
    checkRanges(chip)
  }
  plugin.tools?.forEach(checkTool)
  for (const each of [plugin, ...(plugin.uses ?? [])]) each.capabilities?.forEach(checkCapability)
  return plugin
}

export function checkPeripheral(peripheral: Peripheral): Peripheral {
  if (peripheral instanceof Promise) {
    peripheral.catch(() => {})
    throw new Error('create() returned a promise. Remove "async", and do the I/O in connect().')
  }
  expectMembers('the peripheral that create() gives', peripheral, {
    connect: 'function',
    disconnect: 'function',
    healthCheck: 'function',
    tools: 'function',
  })
  return peripheral
}

/** A handshake may change a board's pins, so they are checked when they are first used. */
export function checkPins(pins: readonly Pin[]): readonly Pin[] {
  const wrong = pins.findIndex((pin) => typeof pin?.name !== 'string')
  if (wrong < 0) return pins
  throw new Error(
    `its board lists the pin ${JSON.stringify(pins[wrong])} in "capabilities". Write each pin as an object, such as { name: 'D0' }.`,
  )
}
