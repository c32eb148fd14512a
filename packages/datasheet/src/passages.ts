import { setImmediate } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import MiniSearch from 'minisearch'
import { heading, type Page } from './pages.js'

const MOST_PASSAGES = 8
/** Whole lines where it can be, up to about a paragraph or a short table. */
const PASSAGE = /\S[\s\S]{0,700}(?=\n|$)|\S[\s\S]{0,700}(?=\s)|\S[\s\S]{0,700}/g
/** Chinese has no spaces, so each of its characters is a word. */
const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu
const PHRASE_BOOST = 3

/** So that I²C is I2C, and a ligature its letters. */
const fold = (text: string) => text.normalize('NFKC').toLowerCase()
const wordsOf = (text: string): string[] => fold(text).match(WORD) ?? []

async function findPassages(pages: Page[], words: string[]) {
  const passages: { page: number; text: string }[] = []
  const index = new MiniSearch({ fields: ['text'], tokenize: wordsOf })
  for (const { number, text } of pages) {
    for (const passage of (text || '').match(PASSAGE) ?? []) {
      const folded = fold(passage)
      if (!words.some((word) => folded.includes(word))) continue
      index.add({ id: passages.length, text: passage })
      passages.push({ page: number, text: passage })
    }
    // Hardware calls get their turn between pages.
    await setImmediate()
  }
  // The index splits CTRL_MEAS in two, and knows no word order.
  const phrase = new RegExp(`(?<![a-z\\d])${words.join('[^\\p{L}\\p{N}]*')}(?![a-z\\d])`, 'u')
  return index
    .search(words.join(' '), {
      // A word may be a stem, but CR3 is not CR31.
      prefix: (word) => /^\p{L}{3,}$/u.test(word),
      boostDocument: (id) => (phrase.test(fold(passages[id]?.text ?? '')) ? PHRASE_BOOST : 1),
    })
    .slice(0, MOST_PASSAGES)
    .flatMap(({ id }) => passages[id] ?? [])
}

/** The passages that fit the query best, the best first. */
export async function showPassages(pages: Page[], query: string) {
  const words = wordsOf(query)
  if (words.length === 0)
    throw new ClawError('invalid_argument', '"query" needs a word or a number.')
  const passages = await findPassages(pages, words)
  const blocks = passages.map(({ page, text }) => heading(page) + text)
  if (blocks.length === 0) blocks.push(`Nothing matches "${query}". Try other words.`)
  const unread = pages.filter(({ text }) => !text).length
  if (unread > 0)
    blocks.push(`Pages with no text to search (pictures, unreadable or damaged): ${unread}.`)
  return { output: blocks.join('\n\n'), data: { passages } }
}
