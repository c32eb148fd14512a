import { nearest, suggest } from '@claw/core'
import type { Setup } from '../config/setup.js'
import { configError } from '../config/toml-file.js'
import type { Device } from '../devices/device.js'
import type { PluginLoader } from '../plugins/plugin-loader.js'
import type { ToolRegistry } from '../tools/tool-registry.js'
import { findDecimalAddresses, findHiddenRules } from './idle-rules.js'
import { Matcher } from './matching.js'
import { keysOf, type Layer, type Rule } from './rule.js'

const TYPO_EDITS = 2

interface Known {
  setup: Setup
  plugins: PluginLoader
  devices: readonly Device[]
  tools: ToolRegistry
}

/** A name that guards nothing. It is `certain` if no absent device or plugin could bring it. */
interface Mistake {
  message: string
  certain: boolean
}

function* checkTool({ tools }: Known, key: string, name: string, closed: boolean) {
  const { names } = tools
  if (names.some((known) => known.toLowerCase() === name.toLowerCase())) return
  const typo = nearest(name, names, TYPO_EDITS)
  const hint = typo ? `Did you mean "${typo}"?` : 'claw tools lists them.'
  const message = `${key}: there is no tool "${name}". ${hint}`
  yield { message, certain: typo !== undefined || closed }
}

function* checkKeys({ setup, plugins }: Known, rule: Rule, isOwn: boolean): Iterable<Mistake> {
  for (const key of rule.unknownKeys) {
    const hint = suggest(key, [...new Set(plugins.capabilities.all.flatMap(keysOf))])
    const certain = isOwn && !setup.only && !plugins.entries.some(({ problem }) => problem)
    yield { message: `${rule.key}: unknown key "${key}". ${hint}`, certain }
  }
}

/** `closed` says that the rule is for this bench alone, and that all its boards are here. */
function* checkParts(known: Known, rule: Rule, isOwn: boolean, closed: boolean): Iterable<Mistake> {
  const { setup, devices, tools, plugins } = known
  const named = (name: string) => devices.filter((device) => device.answersTo(name))
  const absent = rule.devices?.filter((name) => named(name).length === 0) ?? []
  // The policy in claw's home also serves other configs, with other boards.
  for (const name of isOwn || setup.only ? absent : []) {
    const when = setup.only ? 'on this bench, so the rule does not apply' : 'now'
    yield { message: `${rule.key}.device: there is no device "${name}" ${when}.`, certain: false }
  }
  const subjects = rule.devices?.flatMap(named) ?? devices
  if (rule.devices && subjects.length === 0) return
  const unknowable = subjects.some(({ trouble, hasTransport }) => trouble || !hasTransport)
  const where = rule.devices?.join(' or ') ?? 'any device'
  const { capabilities } = plugins

  for (const [key, values] of rule.parts) {
    if (!capabilities.ruleKey(key)?.resolve) continue
    for (const name of values.filter((value) => typeof value === 'string')) {
      const has = ({ view }: Device) => capabilities.ruleKey(key, view)?.resolve?.(name, view)
      if (subjects.some((device) => has(device) !== undefined)) continue
      return yield {
        message: `${rule.key}.${key}: there is no ${key.replace(/s$/, '')} "${name}" on ${where}. Correct it, or remove it.`,
        certain: !unknowable && (rule.devices ? absent.length === 0 : closed),
      }
    }
  }

  if (unknowable || rule.unknownKeys.length > 0 || !(rule.devices || closed)) return
  const matches = (device: Device) =>
    tools.hasOwnFootprints(device) || new Matcher(capabilities, device.view).couldMatch(rule)
  const amounts = subjects.flatMap(({ view }) => capabilities.of(view).flatMap(keysOf))
  const idle = [
    ...(subjects.some(matches) ? [] : rule.parts.keys()),
    ...[...rule.ceilings.keys()]
      .map((name) => `max_${name}`)
      .filter((key) => !amounts.includes(key)),
  ]
  if (idle.length === 0) return
  const message = `${rule.key}: it can never match, since nothing on ${where} has "${idle.join('" and "')}". Correct it, or remove it.`
  yield { message, certain: false }
}

/**
 * A rule or a switch with a wrong name guards nothing. Where the name cannot exist, that is an
 * error. Where a device that is absent might still bring it, it is a warning, and these are returned.
 */
export function checkNames(known: Known, layers: readonly Layer[]): string[] {
  const { setup, plugins, devices } = known
  const everyBoardIsHere =
    !setup.only &&
    !setup.twin &&
    !plugins.entries.some(({ problem }) => problem) &&
    [...plugins.boards.values()].every(({ board }) =>
      devices.some(({ origin, trouble }) => origin.board === board && !trouble),
    )

  const warnings: string[] = []
  const report = (source: string, mistakes: Iterable<Mistake>) => {
    for (const { message, certain } of mistakes) {
      if (certain) throw configError(source, message)
      warnings.push(`${source}: ${message}`)
    }
  }
  // A switch for a plugin that is not loaded has nothing to turn off, which does no harm.
  for (const name of Object.keys(setup.config.tools))
    report(setup.source, checkTool(known, `tools.${name}`, name, false))

  for (const layer of layers) {
    const { source, rules } = layer
    const doubts = [...findDecimalAddresses(layer), ...findHiddenRules(layer, plugins.capabilities)]
    warnings.push(...doubts.map((message) => `${source}: ${message}`))
    const isOwn = source === setup.source
    const closed = everyBoardIsHere && isOwn
    for (const rule of rules) {
      for (const name of rule.tools ?? [])
        report(source, checkTool(known, `${rule.key}.tool`, name, closed))
      report(source, checkKeys(known, rule, isOwn))
      report(source, checkParts(known, rule, isOwn, closed))
    }
  }
  return warnings
}
