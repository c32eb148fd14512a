import { ClawError } from '@claw/core'
import type { Text } from './extraction-worker.js'
import { TEXT_CHARACTERS } from './folder.js'
import type { PageRange } from './page-ranges.js'

export interface Page {
  /** Its place in the file, from 1, whatever number is printed on it. */
  number: number
  text: Text[number]
}

/** In the file's order, each once. A range may run past the end, but not start there. */
export function selectPages(text: Text, ranges?: PageRange[]): Page[] {
  const beyond = ranges?.find(({ first }) => first > text.length)
  if (beyond) {
    throw new ClawError(
      'invalid_argument',
      `there is no page ${beyond.first}: the last is ${text.length}.`,
    )
  }
  return text
    .map((page, index) => ({ number: index + 1, text: page }))
    .filter(
      ({ number }) => ranges?.some(({ first, last }) => number >= first && number <= last) ?? true,
    )
}

export const heading = (page: number) => `--- page ${page} ---\n`

/** `1-3,7`. */
function describeRanges(pages: Page[]): string {
  const numbers = new Set(pages.map(({ number }) => number))
  const describe = (number: number) => {
    if (!numbers.has(number - 1)) return `,${number}`
    return numbers.has(number + 1) ? '' : `-${number}`
  }
  return Array.from(numbers, describe).join('').slice(1)
}

function textOf({ text }: Page): string {
  if (text === null) return '(This page is damaged.)'
  if (text === false) return '(This page is unreadable: its fonts have no Unicode map.)'
  return text || '(No text: this page is blank or a picture.)'
}

/** As many whole pages as fit, and how to go on. Only a page too long to fit alone is cut. */
export function showPages(pages: Page[], offset = 0) {
  const blocks: string[] = []
  let room = TEXT_CHARACTERS
  let next: { pages: string; offset?: number } | undefined
  for (const [index, page] of pages.entries()) {
    const text = textOf(page).slice(index === 0 ? offset : 0)
    if (!text) {
      throw new ClawError(
        'invalid_argument',
        `offset ${offset} is past the end of page ${page.number}.`,
      )
    }
    const fits = text.length <= room
    if (fits || index === 0) blocks.push(heading(page.number) + text.slice(0, room))
    if (!fits) {
      next = {
        pages: describeRanges(pages.slice(index)),
        ...(index === 0 && { offset: offset + room }),
      }
      break
    }
    room -= `${heading(page.number)}${text}\n\n`.length
  }
  const shown = pages.slice(0, blocks.length).map(({ number }) => number)
  if (next) blocks.push(`For the rest, read with ${JSON.stringify(next)}, or use a query.`)
  return { output: blocks.join('\n\n'), data: { pages: shown, ...(next && { next }) } }
}
