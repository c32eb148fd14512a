import { ClawError } from '@claw/core'

export type ImageFormat = 'raw' | 'ihex' | 'srec' | 'elf' | 'uf2'

/** Each fits the sentence "the file is ...". */
export const FORMAT_NAMES: Record<ImageFormat, string> = {
  raw: 'raw binary',
  ihex: 'Intel HEX',
  srec: 'S-records',
  elf: 'ELF',
  uf2: 'UF2',
}

const SIGNS = [
  { format: 'ihex', name: /\.(hex|ihex|ihx|mcs|h86|a43|a90)$/i, start: /^:[\da-f]{10}/i },
  { format: 'srec', name: /\.(srec|s19|s28|s37|mot|sx)$/i, start: /^S\d[\da-f]{8}/i },
  { format: 'elf', name: /\.(elf|axf)$/i, start: /^\x7fELF/ },
  { format: 'uf2', name: /\.uf2$/i, start: /^UF2\nWQ\]\x9e/ },
] as const

/** avr-gcc gives this extension to Intel HEX, and Raspberry Pi's eepmake to raw binary. */
const HEX_OR_RAW = /\.eep$/i
const HEAD_BYTES = 4096
/** What may come before a text file's first record: a byte order mark, blanks and comments. */
const PREAMBLE = /^(\xef\xbb\xbf)?(\s|(;|#|\/\/).*[\r\n])*/

/** The format that a file's extension stands for, or raw. */
export const formatOfName = (name: string): ImageFormat =>
  SIGNS.find((sign) => sign.name.test(name))?.format ?? 'raw'

/** The format that a file's first bytes show, or raw. */
export function formatOfContent(content: Uint8Array): ImageFormat {
  const head = Buffer.from(content.subarray(0, HEAD_BYTES)).toString('latin1')
  // In UTF-16, every other byte of a record is zero.
  const text = /^(\xff\xfe|\xfe\xff)/.test(head) ? head.slice(2).replaceAll('\0', '') : head
  const start = text.replace(PREAMBLE, '')
  const fits = (sign: (typeof SIGNS)[number]) =>
    sign.start.test(sign.format === 'ihex' || sign.format === 'srec' ? start : head)
  return SIGNS.find(fits)?.format ?? 'raw'
}

/** The format to read a file in. Its content counts only where its extension has several uses. */
export function formatOfFile(name: string, content: Uint8Array): ImageFormat {
  const [named, shown] = [formatOfName(name), formatOfContent(content)]
  if (HEX_OR_RAW.test(name)) return shown
  // Several compilers write S-records to a .hex file.
  return named === 'ihex' && shown === 'srec' ? shown : named
}

/** Throws, saying why a file is not what its format requires. */
export type Refuse = (why: string) => never

export const refuserFor =
  (name: string, format: ImageFormat): Refuse =>
  (why) => {
    const message = `${name} is not valid ${FORMAT_NAMES[format]}: ${why}.`
    throw new ClawError('invalid_argument', message, { changed: false })
  }
