// What a page's characters are worth. A PDF can show text well and still not say what it means.
import { printable } from '@claw/core'

/** Adobe's Symbol encoding, from 0x20 and from 0xA0. */
const SYMBOL_LOW =
  ' !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼'
const SYMBOL_HIGH = '€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…│─↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑'

const UNKNOWN = '\uFFFD'
/** A font with no Unicode map gives its glyphs' numbers, of which a space's and a digit's are these. */
const MEANINGLESS = /[^\P{Cc}\t\n\r]|\p{Co}|\uFFFD/gu
/** More than a few unmapped ligatures or bullets. */
const MOST_MEANINGLESS = 0.08

/** Word saves the Symbol font's characters as U+F000 plus their code. */
const fromSymbolFont = (text: string) =>
  text.replace(/[\uF020-\uF0FF]/g, (character) => {
    const code = character.charCodeAt(0) - 0xf000
    return SYMBOL_LOW[code - 0x20] ?? SYMBOL_HIGH[code - 0xa0] ?? character
  })

export interface TextRun {
  str: string
  fontName: string
  hasEOL: boolean
}

/** The fonts whose letters cannot be trusted either. */
function findUnmapped(runs: TextRun[]): Set<string> {
  const texts = new Map<string, string>()
  for (const { fontName, str } of runs) texts.set(fontName, (texts.get(fontName) ?? '') + str)
  const isUnmapped = (text: string) =>
    (text.match(MEANINGLESS)?.length ?? 0) > MOST_MEANINGLESS * text.length
  return new Set([...texts].filter(([, text]) => isUnmapped(text)).map(([font]) => font))
}

/** A page's text, with U+FFFD for each character that is unknown. False if most of them are. */
export function toPageText(given: TextRun[]): string | false {
  const runs = given.map((run) => ({ ...run, str: fromSymbolFont(run.str) }))
  const unmapped = findUnmapped(runs)
  const pieces = runs.map(({ str, fontName, hasEOL }) => {
    const text = str.replace(unmapped.has(fontName) ? /\S/g : MEANINGLESS, UNKNOWN)
    return hasEOL ? `${text}\n` : text
  })
  const text = printable(pieces.join('').trim())
  const visible = text.replace(/\s/g, '')
  return visible.replaceAll(UNKNOWN, '').length >= visible.length / 2 && text
}
