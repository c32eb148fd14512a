import type { DeviceView, Target } from '@claw/core'
import type { CapabilityTable } from '../plugins/capability-table.js'
import { EVERY, LATER, type Range, toRange } from './reach.js'
import type { Rule } from './rule.js'

/** `maybe` depends on a value that is not known yet. */
type Match = 'yes' | 'maybe' | 'no'

const either = (a: Match, b: Match) => (a === 'no' || b === 'yes' ? b : a)
const both = (a: Match, b: Match) => (a === 'yes' || b === 'no' ? b : a)

/** Compares rules with the targets of one device. */
export class Matcher {
  constructor(
    private readonly capabilities: CapabilityTable,
    private readonly device: DeviceView,
  ) {}

  /** Single values that stand for all of a target: between two of them, no rule starts or ends. */
  samples(target: Target, rules: readonly Rule[]): Target[] {
    let samples = [target]
    for (const key in target) {
      const value = target[key]
      if (typeof value !== 'object' || value === LATER) continue
      const points = this.#pointsIn(toRange(value), key, rules)
      const split: Target[] = []
      for (const sample of samples)
        for (const point of points) split.push({ ...sample, [key]: point })
      samples = split
    }
    return samples
  }

  /** The start of a range, and each value in it at which one of the rules starts or ends. */
  #pointsIn([from, to]: Range, key: string, rules: readonly Rule[]): Set<number | string> {
    const points = new Set<number | string>([from])
    for (const rule of rules) {
      for (const each of this.#valuesOf(rule, key)) {
        if (typeof each === 'string') {
          if (to === EVERY[1]) points.add(each)
          continue
        }
        for (const edge of [each[0], each[1] + 1]) if (from < edge && edge <= to) points.add(edge)
      }
    }
    return points
  }

  /** A rule matches when every key that it has does. A key that stands `alone` is enough. */
  match(rule: Rule, sample: Target): Match {
    if (rule.parts.size === 0) return 'yes'
    let alone: Match = 'no'
    let together: Match | undefined
    for (const key of rule.parts.keys()) {
      const match = this.#matchKey(rule, key, sample[key])
      if (this.#meaningOf(key)?.alone) alone = either(alone, match)
      else together = both(together ?? 'yes', match)
    }
    return either(alone, together ?? 'no')
  }

  /** Whether the device has a part that the rule could name. */
  couldMatch(rule: Rule): boolean {
    return this.capabilities.of(this.device).some(({ ruleKeys = {} }) => {
      const has = (key: string) => Object.hasOwn(ruleKeys, key) && this.#hasValue(rule, key)
      const keys = [...rule.parts.keys()]
      const together = keys.filter((key) => !this.#meaningOf(key)?.alone)
      if (keys.some((key) => this.#meaningOf(key)?.alone && has(key))) return true
      return together.length > 0 && together.every(has)
    })
  }

  /** Completes "writing ... is denied". After the first key, it names only those that rules use. */
  describe(sample: Target, rules: readonly Rule[]): string {
    const phrases = Object.entries(sample).flatMap(([key, value], index) => {
      const meaning = this.#meaningOf(key)
      if (typeof value === 'object' || meaning?.allows) return []
      if (index > 0 && !rules.some(({ parts }) => parts.has(key))) return []
      return meaning?.describe?.(value) ?? `to ${key} ${value}`
    })
    return phrases.join(' ') || 'to this device'
  }

  #meaningOf(key: string) {
    return this.capabilities.ruleKey(key, this.device)
  }

  #hasValue(rule: Rule, key: string): boolean {
    return this.#meaningOf(key)?.allows !== undefined || this.#valuesOf(rule, key).length > 0
  }

  /** The rule's values on this device, without the names that it lacks. */
  #valuesOf(rule: Rule, key: string): (Range | string)[] {
    const meaning = this.#meaningOf(key)
    const values: (Range | string)[] = []
    for (const value of meaning?.allows ? [] : (rule.parts.get(key) ?? [])) {
      const own =
        typeof value === 'string' && meaning?.resolve ? meaning.resolve(value, this.device) : value
      if (own === undefined) continue
      values.push(typeof own === 'string' ? own : toRange(own as number | Range))
    }
    return values
  }

  #matchKey(rule: Rule, key: string, value: Target[string] | undefined): Match {
    if (value === undefined) return 'no'
    const meaning = this.#meaningOf(key)
    if (meaning?.allows) return meaning.allows(rule.parts.get(key) ?? [], value) ? 'yes' : 'no'
    if (value === LATER) return 'maybe'
    const isNamed = this.#valuesOf(rule, key).some((each) =>
      typeof each === 'string'
        ? each === value
        : each[0] <= Number(value) && Number(value) <= each[1],
    )
    return isNamed ? 'yes' : 'no'
  }
}
