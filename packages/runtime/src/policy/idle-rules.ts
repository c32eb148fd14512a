import { existsSync, readFileSync } from 'node:fs'
import { formatHex, limits } from '@claw/core'
import type { CapabilityTable } from '../plugins/capability-table.js'
import type { Layer, Rule } from './rule.js'

// Rules that are valid, and do not guard what their author meant them to.

const ADDR_VALUE = /\baddr["']?\s*=\s*(\[[^\]]*|\w+)/g

/** A scan prints 0x50 as `50`. TOML reads that as decimal, so only the file's text shows the slip. */
export function* findDecimalAddresses({ source, rules }: Layer): Iterable<string> {
  const doubtful = rules.flatMap(({ key, entry }) =>
    [entry.addr]
      .flat()
      .filter((addr) => typeof addr === 'number')
      .filter((addr) => addr > 9 && Number(`0x${addr}`) <= limits.lastAddress)
      .map((addr) => ({ key, addr })),
  )
  if (doubtful.length === 0 || !existsSync(source)) return
  const text = readFileSync(source, 'utf8').replace(/#.*/g, '')
  const written = [...text.matchAll(ADDR_VALUE)].flatMap(([, value = '']) => value.split(/\W+/))
  for (const { key, addr } of doubtful.filter(({ addr }) => written.includes(String(addr)))) {
    const hex = formatHex(addr)
    yield `${key}.addr: ${addr} is decimal, so the rule is for ${hex}. Write 0x${addr} or ${hex}.`
  }
}

const hasAll = (outer?: readonly string[], inner?: readonly string[]) =>
  !outer || inner?.every((name) => outer.includes(name)) === true

const contains = (outer: unknown, inner: unknown) =>
  Array.isArray(outer) && Array.isArray(inner)
    ? outer[0] <= inner[0] && inner[1] <= outer[1]
    : outer === inner

/** It may miss a case, such as two names for one pin, but is never wrong. */
function matchesAllOf(earlier: Rule, later: Rule, capabilities: CapabilityTable): boolean {
  if (!hasAll(earlier.tools, later.tools) || !hasAll(earlier.devices, later.devices)) return false
  if (earlier.parts.size === 0) return true
  const isAlone = (key: string) => capabilities.ruleKey(key)?.alone
  if ([...later.parts.keys()].some((key) => isAlone(key) && !earlier.parts.has(key))) return false
  const hasOnlyAlone = (rule: Rule) => [...rule.parts.keys()].every(isAlone)
  if (hasOnlyAlone(earlier) && !hasOnlyAlone(later)) return false
  return [...earlier.parts].every(([key, values]) =>
    later.parts.get(key)?.every((inner) => values.some((outer) => contains(outer, inner))),
  )
}

/** The first rule that matches decides, so a narrow rule below a broad one never does. */
export function* findHiddenRules(
  { rules }: Layer,
  capabilities: CapabilityTable,
): Iterable<string> {
  const deciding = rules.filter(({ access }) => access)
  for (const [index, later] of deciding.entries()) {
    const earlier = deciding
      .slice(0, index)
      .find((rule) => !rule.allowsOnly && matchesAllOf(rule, later, capabilities))
    if (!earlier || earlier.access === later.access) continue
    yield `${later.key}: it never decides, since ${earlier.key} matches first. Move it above that rule.`
  }
}
