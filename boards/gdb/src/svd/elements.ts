// What every level of an SVD file shares: numbers, `dim` and `derivedFrom`.
import { printable } from '@claw/core'
import { attributeOf, childrenOf, textOf, type XmlElement } from '../xml.js'

const MAX_DIM = 65_536
const MAX_DERIVATIONS = 16

export const nameOf = (element: XmlElement) => printable(textOf(element, 'name') ?? '')

/** Decimal, 0x hex or # binary. It is NaN for anything else, such as binary with an x in it. */
export function parseNumber(text: string): number {
  const plain = text.replace(/^\+/, '').replace(/^#/, '0b')
  return /^(?:0x[\da-f]+|0b[01]+|\d+)$/i.test(plain) ? Number(plain) : Number.NaN
}

export function numberOf(element: XmlElement, tag: string): number | undefined {
  const text = textOf(element, tag)
  if (text === undefined) return undefined
  const value = parseNumber(text)
  if (Number.isNaN(value)) throw new Error(`the ${tag} of ${nameOf(element)} is not a number`)
  return value
}

export function requiredNumber(element: XmlElement, tag: string): number {
  const value = numberOf(element, tag)
  if (value === undefined) throw new Error(`${nameOf(element)} has no ${tag}`)
  return value
}

/** The elements one level down, whatever list they are wrapped in. */
export const membersOf = (element: XmlElement): XmlElement[] => [
  ...[element, ...childrenOf(element, 'registers')].flatMap((list) => [
    ...childrenOf(list, 'register'),
    ...childrenOf(list, 'cluster'),
  ]),
  ...childrenOf(element, 'peripherals').flatMap((list) => childrenOf(list, 'peripheral')),
  ...childrenOf(element, 'fields').flatMap((list) => childrenOf(list, 'field')),
  ...childrenOf(element, 'enumeratedValues'),
]

/** Finds a dotted name, starting from the innermost of the enclosing elements. */
function findBase(path: string, scopes: readonly XmlElement[]): XmlElement[] | undefined {
  for (let depth = scopes.length; depth > 0; depth--) {
    const trail = scopes.slice(0, depth)
    const isFound = path.split('.').every((name) => {
      const member = membersOf(trail.at(-1) ?? {}).find((each) => nameOf(each) === name)
      return member && trail.push(member)
    })
    if (isFound) return trail
  }
  return undefined
}

/** Named values may be derived by their bare name from anywhere in the same peripheral. */
function findDeep(name: string, within: XmlElement): XmlElement | undefined {
  for (const member of membersOf(within)) {
    const isIt = nameOf(member) === name && childrenOf(member, 'enumeratedValue').length > 0
    const found = isIt ? member : findDeep(name, member)
    if (found) return found
  }
  return undefined
}

/** The element with what it takes from `derivedFrom`. `scopes` enclose it, the device first. */
export function derive(element: XmlElement, scopes: readonly XmlElement[], depth = 0): XmlElement {
  const path = attributeOf(element, 'derivedFrom')
  if (path === undefined) return element
  if (depth > MAX_DERIVATIONS) throw new Error(`${nameOf(element)} is derived from itself`)
  const trail = findBase(path, scopes) ?? []
  const found = trail.pop() ?? findDeep(path.split('.').at(-1) ?? '', scopes[1] ?? {})
  if (!found)
    throw new Error(`${nameOf(element)} is derived from ${printable(path)}, which is missing`)
  const base = derive(found, trail, depth + 1)
  // Lists of registers and fields are added to, and everything else is replaced.
  const joined = ['registers', 'fields', 'register', 'cluster'].map((tag) => [
    tag,
    [...childrenOf(base, tag), ...childrenOf(element, tag)],
  ])
  return { ...base, ...element, ...Object.fromEntries(joined), '@derivedFrom': undefined }
}

function listIndices(text: string | undefined, count: number): string[] {
  const [, from = '0', to] = /^(\w+)-(\w+)$/.exec(text ?? '') ?? []
  if (text !== undefined && !to) return text.split(/\s*,\s*/).slice(0, count)
  return Array.from({ length: count }, (_, index) =>
    /\d/.test(from)
      ? String(Number(from) + index)
      : String.fromCharCode(from.charCodeAt(0) + index),
  )
}

/** One copy for each index of `dim`. `CH[%s]` becomes CH0, CH1 and so on. */
export function expand(element: XmlElement): { name: string; offset: number }[] {
  const name = nameOf(element)
  const count = numberOf(element, 'dim')
  if (count === undefined || !name.includes('%s')) return [{ name, offset: 0 }]
  if (count > MAX_DIM) throw new Error(`${name} has a dim over ${MAX_DIM}`)
  const increment = requiredNumber(element, 'dimIncrement')
  return listIndices(textOf(element, 'dimIndex'), count).map((index, position) => ({
    name: name.replace(/\[%s\]|%s/, () => printable(index)),
    offset: position * increment,
  }))
}
