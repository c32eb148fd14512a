import { arg } from '@claw/core'

export interface PageRange {
  first: number
  /** Infinity runs to the end. */
  last: number
}

const MOST_CHARACTERS = 255

/** `3`, `"3-5"`, `"1, 4-6"`, `"10-"` or a list of those. */
export const pageRanges = arg.custom({ type: 'string' }, (value, refuse): PageRange[] => {
  const parts = [value].flat()
  if (parts.some((part) => typeof part === 'object'))
    refuse('it must be text, such as "3" or "10-12,15".')
  const text = parts.join()
  if (text.length > MOST_CHARACTERS)
    refuse(`it is over the limit of ${MOST_CHARACTERS} characters.`)
  return text.split(',').map((part) => {
    const [, from, dash, to] = /^\s*(\d+)\s*(?:([-–])\s*(\d*)\s*)?$/.exec(part) ?? []
    const first = Number(from)
    const last = dash ? Number(to || Number.POSITIVE_INFINITY) : first
    return first >= 1 && last >= first
      ? { first, last }
      : refuse(
          `${JSON.stringify(part)} is not a page or a rising range, such as "3" or "10-12". Pages count from 1.`,
        )
  })
})
