import { ClawError, nearest, type Register, suggest } from '@claw/core'

/** A longer list would fill an agent's context. */
const MOST_LISTED = 40

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase()

/** `USART2` for `USART2.SR`. */
export const groupOf = ({ name }: Register) => /^([^.]+)\./.exec(name)?.[1]

export function unknownName(what: string, wanted: string, valid: readonly string[]): ClawError {
  const hint =
    valid.length > MOST_LISTED
      ? `Did you mean "${nearest(wanted, valid)}"?`
      : suggest(wanted, valid)
  return new ClawError(
    'invalid_argument',
    `${what} ${JSON.stringify(wanted.slice(0, 64))}. ${hint}`,
  )
}

export function findRegister(map: readonly Register[], wanted: string, owner: string): Register {
  const found = map.find(({ name }) => sameName(name, wanted))
  if (found) return found
  const [group = ''] = wanted.split('.')
  const inGroup = map.filter((register) => sameName(groupOf(register) ?? '', group))
  const names = (inGroup.length > 0 ? inGroup : map).map(({ name }) => name)
  throw unknownName(`${owner} has no register`, wanted, names)
}
