import { ClawError, type DeviceView } from '@claw/core'
import type { Access } from '../config/schema.js'
import type { CapabilityTable } from '../plugins/capability-table.js'
import { Matcher } from './matching.js'
import { covers, type PolicyReach } from './reach.js'
import type { Layer, Rule } from './rule.js'

/** A device, as policy needs it. */
export interface Guarded {
  readonly view: DeviceView
  /** Without one, nobody can tell which parts it has. */
  readonly hasTransport: boolean
  answersTo(name: string): boolean
}

export interface Subject {
  /** The tool that was called, and the one that it stands for. */
  readonly tools: readonly string[]
  readonly device?: Guarded
}

export interface Verdict {
  /** A person must say yes. */
  readonly asks: boolean
  /** A rule counts this write as a read, so it needs no `confirm`. */
  readonly countsAsRead: boolean
}

/** One thing that must be allowed. Without a `rule`, the file's default decides. */
interface Finding {
  rule?: Rule
  /** Earlier rules that may decide instead, once the Commands are known. */
  possible?: Rule[]
  what(): string
  writes: boolean
}

const ALLOWED: Verdict = { asks: false, countsAsRead: false }

const isBroad = (rule: Rule) => rule.parts.size === 0

const appliesTo = (rule: Rule, { tools, device }: Subject) =>
  (rule.tools?.some((name) => tools.some((tool) => tool.toLowerCase() === name.toLowerCase())) ??
    true) &&
  (rule.devices?.some((name) => device?.answersTo(name)) ?? true)

/** The rules that can decide for this subject: none after the first that matches everything. */
function rulesFor({ rules }: Layer, subject: Subject): Rule[] {
  const applying = rules.filter((rule) => rule.access && appliesTo(rule, subject))
  const last = applying.findIndex(isBroad)
  return last < 0 ? applying : applying.slice(0, last + 1)
}

const permits = (access: Access, writes: boolean) =>
  access !== 'none' && !(access === 'read' && writes)

const denial = (cause: string, setting: string, { source }: Layer) =>
  new ClawError(
    'denied',
    `${cause} is denied: ${setting} in ${source}. Only the operator can change that.`,
  )

function accessDenial(layer: Layer, { rule, what, writes }: Finding): ClawError {
  const setting = `${rule?.key ?? 'policy'} has access = "${rule?.access ?? layer.access}"`
  return denial(`${writes ? 'writing' : 'access'} ${what()}`, setting, layer)
}

/** What the operator allows, in one or more files. The strictest of them wins. */
export class Policy {
  readonly #layers: Layer[]

  constructor(
    layers: readonly Layer[],
    private readonly capabilities: CapabilityTable,
  ) {
    this.#layers = layers.filter(({ access, rules }) => access !== 'write' || rules.length > 0)
  }

  /** Throws `denied`, or says on what terms it is allowed. */
  check(subject: Subject, reach: PolicyReach): Verdict {
    this.capabilities.checkNames(reach)
    if (this.#layers.length === 0) return ALLOWED
    let asks = false
    let countsAsRead = false
    for (const layer of this.#layers) {
      const findings = [...this.#findings(rulesFor(layer, subject), subject, reach)]
      for (const finding of findings) {
        const writes = finding.writes && !finding.rule?.countsAsRead
        const open = [finding.rule, ...(finding.possible ?? [])]
          .map((rule) => rule?.access ?? layer.access)
          .filter((access) => permits(access, writes))
        if (open.length === 0) throw accessDenial(layer, finding)
        asks ||= writes && open.includes('ask')
      }
      countsAsRead ||= findings.every(({ rule }) => rule?.countsAsRead)
      this.#checkCeilings(layer, subject, reach)
    }
    return { asks, countsAsRead: countsAsRead && !asks }
  }

  /** Passes if any part of the device may be read, or with `writes` may be written. */
  checkAnyPart(subject: Subject, writes = false): void {
    for (const layer of this.#layers) {
      const rules = this.#concerning(rulesFor(layer, subject), subject.device)
      const rule =
        rules.find(({ access = 'none' }) => permits(access, writes)) ?? rules.find(isBroad)
      if (!permits(rule?.access ?? layer.access, writes))
        throw accessDenial(layer, { rule, what: () => 'to this device', writes })
    }
  }

  /** Passes if one of these tools may write to some part of the device. */
  checkAnyTool(tools: readonly string[], device: Guarded): void {
    const allows = (tool: string) => {
      try {
        this.checkAnyPart({ tools: [tool], device }, true)
        return true
      } catch {
        return false
      }
    }
    if (!tools.some(allows)) this.checkAnyPart({ tools: [], device }, true)
  }

  /** For tools that reach no hardware themselves: only a rule that names one applies to it. */
  checkByName(tool: string, writes: boolean): Verdict {
    const layers = this.#layers.map((layer) => ({
      ...layer,
      access: 'write' as const,
      rules: layer.rules.filter((rule) => rule.tools),
    }))
    return new Policy(layers, this.capabilities).check({ tools: [tool] }, { writes, targets: [] })
  }

  /** Whether a person's yes to `asked` also answers for `reach`. */
  covers(asked: PolicyReach, reach: PolicyReach): boolean {
    return covers(this.#partsOnly(asked), this.#partsOnly(reach))
  }

  /** For each file that restricts the device: its rules that concern it, and its default. */
  rulesOn(device: Guarded): { rules: Rule[]; layer: Layer }[] {
    return this.#layers.map((layer) => {
      const named = layer.rules.filter((rule) => rule.devices?.some(device.answersTo) ?? true)
      return { layer, rules: this.#concerning(named, device) }
    })
  }

  /** Without the targets that say what is sent, such as a line of text, and not where to. */
  #partsOnly(reach: PolicyReach): PolicyReach {
    if (reach.targets === 'device') return reach
    const isPart = (key: string) => !this.capabilities.ruleKey(key)?.allows
    return { ...reach, targets: reach.targets.filter((target) => Object.keys(target).some(isPart)) }
  }

  /** The rules that could be about some part of the device. */
  #concerning(rules: Rule[], device?: Guarded): Rule[] {
    if (!device?.hasTransport) return rules
    const matcher = new Matcher(this.capabilities, device.view)
    return rules.filter((rule) => isBroad(rule) || rule.devices || matcher.couldMatch(rule))
  }

  *#findings(rules: Rule[], { tools, device }: Subject, reach: PolicyReach): Iterable<Finding> {
    const { writes, targets } = reach
    const broad = rules.find(isBroad)
    if (!device) return yield { rule: broad, what: () => `through ${tools[0]}`, writes }
    if (targets === 'device') {
      for (const rule of this.#concerning(rules, device)) {
        if (!rule.allowsOnly) yield { rule, what: () => 'to the whole device', writes }
      }
      return yield { rule: broad, what: () => 'to this device', writes }
    }

    const matcher = new Matcher(this.capabilities, device.view)
    for (const target of targets.length > 0 ? targets : [{}]) {
      for (const sample of matcher.samples(target, rules)) {
        const matches = rules.map((rule) => matcher.match(rule, sample))
        const decides = matches.includes('yes') ? matches.indexOf('yes') : rules.length
        const possible = rules.filter((_, at) => at < decides && matches[at] === 'maybe')
        yield {
          rule: rules[decides],
          possible,
          what: () => matcher.describe(sample, rules),
          writes,
        }
      }
    }

    const narrow = rules.filter((rule) => !isBroad(rule))
    for (const capability of narrow.length > 0 ? this.capabilities.of(device.view) : []) {
      for (const { target, what } of capability.sideEffects?.(reach, device.view) ?? []) {
        for (const sample of matcher.samples(target, narrow)) {
          const rule = narrow.find((each) => matcher.match(each, sample) === 'yes')
          if (rule) yield { rule, what: () => what, writes: true }
        }
      }
    }
  }

  /** Ceilings play no part in matching: that of every rule which covers a target applies. */
  #checkCeilings(layer: Layer, subject: Subject, { amounts, targets }: PolicyReach): void {
    if (!amounts || !subject.device) return
    const matcher = new Matcher(this.capabilities, subject.device.view)
    const coversTarget = (rule: Rule) =>
      targets === 'device' ||
      targets.length === 0 ||
      targets
        .flatMap((target) => matcher.samples(target, [rule]))
        .some((sample) => matcher.match(rule, sample) === 'yes')
    for (const rule of layer.rules.filter((each) => appliesTo(each, subject))) {
      for (const [name, ceiling] of rule.ceilings) {
        const amount = amounts[name]
        if (amount === undefined || Math.abs(amount) <= ceiling || !coversTarget(rule)) continue
        throw denial(`${name} = ${amount}`, `${rule.key} has max_${name} = ${ceiling}`, layer)
      }
    }
  }
}
