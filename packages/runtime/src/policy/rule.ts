import { ClawError, nearest, suggest } from '@claw/core'
import type { Access, RuleEntry } from '../config/schema.js'
import type { PolicyFile } from '../config/setup.js'
import { configError } from '../config/toml-file.js'
import type { CapabilityTable } from '../plugins/capability-table.js'
import type { Range } from './reach.js'

const CEILING = /^max_(?=.)/
const RULE_KEYS = ['device', 'tool', 'access', 'counts_as']
/** claw's optional packages define these. They are valid on a bench that has none of them too. */
const OPTIONAL_KEYS = ['channel', 'memory', 'unit', 'text', 'max_volts', 'max_amps']
/** What people write for `addr` and `register`. */
const MISNAMED_KEYS = ['address', 'addresses', 'reg', 'regs']
const NUMBER = '(0x[\\da-f]{1,13}|\\d{1,15})'
const RANGE = new RegExp(`^${NUMBER}(?:\\s*[-–]\\s*${NUMBER})?$`, 'i')

/** A rule with its values read, under the keys that the loaded capabilities define. */
export interface Rule {
  /** `policy.rules[2]` */
  readonly key: string
  /** As it was written. */
  readonly entry: RuleEntry
  readonly devices?: readonly string[]
  readonly tools?: readonly string[]
  /** Absent if it only sets ceilings. */
  readonly access?: Access
  readonly countsAsRead: boolean
  /** The parts of a device that it names: ranges, names, or what a key's own `parse` returned. */
  readonly parts: ReadonlyMap<string, readonly unknown[]>
  /** By amount: `volts` for `max_volts`. */
  readonly ceilings: ReadonlyMap<string, number>
  /** It can allow, and cannot deny. */
  readonly allowsOnly: boolean
  /** The keys that no loaded capability knows, and that are not claw's own. */
  readonly unknownKeys: readonly string[]
}

/** One policy file. */
export interface Layer extends Omit<PolicyFile, 'rules'> {
  readonly rules: readonly Rule[]
}

/** The keys that a capability lets rules use. */
export const keysOf = ({ ruleKeys = {}, amounts = [] }: CapabilityTable['all'][number]) => [
  ...Object.keys(ruleKeys),
  ...amounts.map((amount) => `max_${amount}`),
]

function parsePart(value: unknown, takesNames: boolean, isHex: boolean): Range | string {
  const text = typeof value === 'object' ? '' : String(value).trim()
  const [, first, last = first] = RANGE.exec(text) ?? []
  if (first === undefined || last === undefined) {
    if (takesNames && typeof value === 'string' && text) return text
    throw new Error(
      `${JSON.stringify(value)} is not a whole number, or a range such as "0x10-0x1F".`,
    )
  }
  const isBare = (digits: string) => /^\d+$/.test(digits) && Number(digits) > 9
  if (isHex && typeof value === 'string' && [first, last].some(isBare))
    throw new Error(`"${text}" could be hex or decimal. Write each number with 0x.`)
  if (Number(first) > Number(last)) throw new Error(`"${text}" ends before it starts.`)
  return [Number(first), Number(last)]
}

function parseValues(key: string, entry: RuleEntry, capabilities: CapabilityTable): unknown[] {
  const given = entry[key]
  const values: unknown[] = Array.isArray(given) ? given : [given]
  if (values.length === 0) throw new Error('the list is empty. Fill it, or remove the key.')
  const meanings = capabilities.all.flatMap(({ ruleKeys = {} }) =>
    Object.hasOwn(ruleKeys, key) ? (ruleKeys[key] ?? []) : [],
  )
  const parse = meanings[0]?.parse
  const takesNames = meanings.length === 0 || meanings.some(({ resolve }) => resolve)
  // Beside an address, which is written in hex, "10" is ambiguous.
  return values.map((value) => parse?.(value, entry) ?? parsePart(value, takesNames, !!entry.addr))
}

function parseCeiling(value: unknown): number {
  const ceiling = typeof value === 'string' && value.trim() ? Number(value) : value
  if (typeof ceiling === 'number' && ceiling >= 0) return ceiling
  throw new Error(`${JSON.stringify(value)} is not a number from 0 up. It limits both polarities.`)
}

function compileRule(entry: RuleEntry, at: string, source: string, table: CapabilityTable): Rule {
  const known = [...new Set([...RULE_KEYS, ...table.all.flatMap(keysOf), ...OPTIONAL_KEYS])]
  const given = Object.keys(entry).filter((key) => entry[key] != null && !RULE_KEYS.includes(key))
  const unknownKeys = given.filter((key) => !known.includes(key))
  const typo = unknownKeys.find((key) => nearest(key, known, 1) ?? MISNAMED_KEYS.includes(key))
  if (typo) throw configError(source, `${at}: unknown key "${typo}". ${suggest(typo, known)}`)

  const parts = new Map<string, unknown[]>()
  const ceilings = new Map<string, number>()
  for (const key of given) {
    try {
      if (CEILING.test(key)) ceilings.set(key.replace(CEILING, ''), parseCeiling(entry[key]))
      else parts.set(key, parseValues(key, entry, table))
    } catch (error) {
      throw configError(source, `${at}.${key}: ${ClawError.from(error).message}`)
    }
  }

  const countsAsRead = entry.counts_as === 'read'
  const access = entry.access ?? (countsAsRead ? 'read' : undefined)
  const allowing = [...parts.keys()].find((key) => table.ruleKey(key)?.allows)
  const refuse = (message: string) => configError(source, `${at}: ${message}`)
  if (!access && ceilings.size === 0) throw refuse('"access" is required.')
  if (countsAsRead && !allowing) throw refuse('"counts_as" needs a pattern, such as "text".')
  if (allowing && (access === 'none' || (access === 'read' && !countsAsRead))) {
    throw refuse(
      `"${allowing}" can allow, and cannot deny. List what is allowed, and deny the rest in a later rule.`,
    )
  }
  const { device: devices, tool: tools } = entry
  const allowsOnly = allowing !== undefined
  return {
    key: at,
    entry,
    devices,
    tools,
    access,
    countsAsRead,
    parts,
    ceilings,
    allowsOnly,
    unknownKeys,
  }
}

/** Throws `invalid_config` for a rule that makes no sense. */
export const compile = (files: readonly PolicyFile[], capabilities: CapabilityTable): Layer[] =>
  files.map((file) => ({
    ...file,
    rules: file.rules.map((entry, index) =>
      compileRule(entry, `policy.rules[${index}]`, file.source, capabilities),
    ),
  }))
