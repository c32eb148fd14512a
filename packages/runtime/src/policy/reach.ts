import { ClawError, type Reach, type Target } from '@claw/core'

export interface PolicyReach extends Reach {
  readonly amounts?: Readonly<Record<string, number>>
}

/** For targets from a plugin, which may be plain JavaScript. */
export function checkTargets(targets: Reach['targets']): Reach['targets'] {
  if (targets === 'device' || Array.isArray(targets)) return targets
  throw new ClawError('internal', `a plugin's targets must be a list, or "device".`)
}

export type Range = readonly [from: number, to: number]

export const EVERY: Range = [0, Number.POSITIVE_INFINITY]
/** In a call's target: a value that only its Commands will tell. It is known by its identity. */
export const LATER: Range = [0, Number.POSITIVE_INFINITY]

/** A range that makes no sense could be anything. */
export function toRange(value: number | Range): Range {
  const [from, to] = typeof value === 'number' ? [value, value] : value
  return from <= to ? [from, to] : EVERY
}

type Value = Target[string]

const isEvery = (value: Value) => typeof value === 'object' && value[1] === EVERY[1]

function contains(outer: Value, inner: Value): boolean {
  if (typeof outer === 'string' || typeof inner === 'string')
    return outer === inner || isEvery(outer)
  const [[from, to], [first, last]] = [toRange(outer), toRange(inner)]
  return from <= first && last <= to
}

function meets(a: Value, b: Value): boolean {
  if (typeof a === 'string' || typeof b === 'string') return a === b || isEvery(a) || isEvery(b)
  const [[from, to], [first, last]] = [toRange(a), toRange(b)]
  return from <= last && first <= to
}

/** Whether two targets share a key, and `test` holds for each key that they share. */
function agree(a: Target, b: Target, test: (a: Value, b: Value) => boolean): boolean {
  const verdicts = Object.entries(a).flatMap(([key, value]) => {
    const other = b[key]
    return other === undefined ? [] : test(value, other)
  })
  return verdicts.length > 0 && !verdicts.includes(false)
}

/** Whether a person's yes to `asked` also answers for `reach`. */
export function covers(asked: Reach, reach: Reach): boolean {
  const { targets } = asked
  if (targets === 'device' || reach.targets === 'device') return targets === 'device'
  if (reach.targets.length > 0)
    return reach.targets.every((target) => targets.some((each) => agree(each, target, contains)))
  return asked.capability === reach.capability || (!asked.capability && targets.length === 0)
}

/** Whether two calls could disturb each other if their Commands were interleaved. */
export function collide(a: Reach, b: Reach): boolean {
  const [ours, theirs] = [a.targets, b.targets]
  if (ours === 'device' || theirs === 'device') return true
  if (ours.length === 0 || theirs.length === 0)
    return !a.capability || !b.capability || a.capability === b.capability
  // Two registers of one chip share its pointer, so only a target's first key tells them apart.
  const heads = ours.map((target) => Object.fromEntries(Object.entries(target).slice(0, 1)))
  return heads.some((head) => theirs.some((target) => agree(head, target, meets)))
}
