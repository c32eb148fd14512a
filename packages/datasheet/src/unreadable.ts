import { ClawError } from '@claw/core'
import type { Text } from './extraction-worker.js'

const STAMP_CHARACTERS = 200
const STAMP_WORDS = /download|licensed|www\.|https?:|\.(com|net|org|ru|cn)\b/i
const USE_OCR = 'Run OCR on it, as with ocrmypdf --force-ocr, or get another copy.'

export function unreadable(file: string, { name, message }: { name: string; message: string }) {
  if (name === 'PasswordException') {
    return new ClawError(
      'unsupported',
      `${file} is encrypted, and needs a password. Save a copy without one.`,
    )
  }
  if (message.startsWith('EACCES')) {
    return new ClawError('permission', `${file} cannot be opened. Check its owner and mode.`)
  }
  return new ClawError(
    'unsupported',
    `${file} is damaged or not a PDF (${message}). Delete it and get a new copy.`,
  )
}

/** What a download site prints on a scan: one short text, the same but for its page number. */
function isStamp(texts: string[]): boolean {
  if (texts.some((text) => text.length > STAMP_CHARACTERS)) return false
  if (texts.length > 2 && new Set(texts).size === 1) return true
  const kinds = new Set(texts.map((text) => text.replace(/\d+/g, '')))
  return kinds.size <= 1 && texts.every((text) => STAMP_WORDS.test(text))
}

/** Throws, with the reason, if no page has text that is worth searching. */
export function checkReadable(file: string, pages: Text): void {
  const texts = pages.flatMap((page) => page || [])
  if (!isStamp(texts)) return
  if (pages.every((page) => page === null)) {
    throw unreadable(file, { name: '', message: 'no page can be read' })
  }
  const but = texts[0] ? ` but the stamp ${JSON.stringify(texts[0])}` : ''
  const why = pages.includes(false)
    ? 'its fonts have no Unicode map, so they do not say which letters they show'
    : `it has no text${but}, so it is probably scanned`
  throw new ClawError('unsupported', `${file} is unreadable: ${why}. ${USE_OCR}`)
}
