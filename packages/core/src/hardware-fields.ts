import type { Level } from './commands.js'
import { Field, refuse, within } from './field.js'
import { limits } from './limits.js'
import { integer } from './plain-fields.js'
import { formatHex, quote } from './text.js'

const HEX = /^(?:0x([\da-f]+)|([\da-f]+)h|(\d*[a-f][\da-f]*))$/i
/** It is also a valid run of hex digits. */
const BINARY_BYTE = /^0b[01]{8}$/i
const LONGEST_NUMERAL = 16

/** A number as a datasheet would write it, and the hex digits that it was written with. */
function parseHexNumber(input: unknown): { value: number; digits: number } {
  if (typeof input === 'number' && Number.isInteger(input) && input >= 0) {
    return { value: input, digits: input.toString(16).length }
  }
  const text = typeof input === 'string' ? input.trim() : ''
  if (input === '') refuse('it is empty. Give a number such as "0x48", or leave it out.')
  if (text.length > LONGEST_NUMERAL) refuse(`${quote(input)} is too long for a number.`)
  if (/^\d+$/.test(text)) {
    const [decimal, hex] = [Number(text), Number.parseInt(text, 16)]
    if (decimal === hex) return { value: hex, digits: text.length }
    refuse(
      `"${text}" is ambiguous: hex 0x${text} (${hex}) or decimal ${decimal} ` +
        `(${formatHex(decimal)}). Write "0x${text}" or "${formatHex(decimal)}".`,
    )
  }
  if (/^0b[01]{3,}$/i.test(text)) {
    refuse(`"${text}" could be binary or hex. Write "${formatHex(Number(text))}" for binary.`)
  }
  const digits = HEX.exec(text)?.slice(1).find(Boolean)
  if (!digits) refuse(`${quote(input)} is not a whole number such as 72, "0x48" or "48h".`)
  return { value: Number.parseInt(digits, 16), digits: digits.length }
}

/** A number up to `max`, such as a mask: `72`, `"0x48"`, `"48h"` or `"4c"`, but never `"48"`. */
export const hex = ({ max }: { max: number }): Field<number> =>
  new Field({ type: 'string' }, (input) => {
    const { value } = parseHexNumber(input)
    return value <= max ? value : refuse(`${quote(input)} is over the limit of ${formatHex(max)}.`)
  })

/** A 7-bit I2C address. */
export const address = (): Field<number> =>
  new Field({ type: 'string', description: '7-bit address, such as "0x48"' }, (input) => {
    const { value } = parseHexNumber(input)
    if (value >= limits.firstAddress && value <= limits.lastAddress) return value
    const unshifted = value >> 1
    const hint =
      value > limits.lastAddress && value <= 0xff && unshifted <= limits.lastAddress
        ? ` If it includes the read/write bit, the address is ${formatHex(unshifted)}.`
        : ''
    return refuse(`${formatHex(value)} is outside the 7-bit addresses 0x03-0x77.${hint}`)
  })

/** A register number. It is `wide` if it was written with more than two hex digits. */
export const register = (): Field<{ value: number; wide: boolean }> =>
  new Field({ type: 'string', description: 'Such as "0x0F"' }, (input) => {
    const { value, digits } = parseHexNumber(input)
    if (value > 0xffff) refuse(`${quote(input)} is over the limit of 0xFFFF.`)
    return { value, wide: digits > 2 }
  })

function parseByte(input: unknown): number {
  const { value } = parseHexNumber(input)
  return value <= 0xff ? value : refuse(`${quote(input)} is over 255, so it is not a byte.`)
}

function parseHexString(text: string): Uint8Array {
  const groups = text.split(/[\s,:]+/).filter(Boolean)
  const runs = groups.map((group) => {
    if (BINARY_BYTE.test(group)) {
      refuse(
        `"${group}" is ambiguous. Write "${formatHex(Number(group))}" for that binary number, ` +
          `or "${group.toUpperCase().replace(/..(?=.)/g, '$& ')}" for five hex bytes.`,
      )
    }
    const run = group.replace(/^0x/i, '')
    if (!/^[\da-f]+$/i.test(run)) refuse(`${quote(group)} is not hex. Write bytes as "DE AD".`)
    if (run.length % 2 === 1) {
      refuse(`${quote(group)} has an odd number of hex digits. Write two for each byte.`)
    }
    // In a list of 0x numbers, each is one byte: 0x1234 could go either way round.
    if (run !== group && run.length > 2 && groups.length > 1) {
      refuse(`${quote(group)} is over 255, so it is not a byte.`)
    }
    return run
  })
  return new Uint8Array(Buffer.from(runs.join(''), 'hex'))
}

/** Some hosts and shells can only pass a list as its JSON text. */
function parseListText(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return refuse(`${quote(text)} is not a JSON list. Write bytes as "DE AD" or [222, 173].`)
  }
}

/** Bytes: `[222, 173]`, `["0xDE", "0xAD"]` or a hex string. None is ever wrapped or padded. */
export function bytes({
  min = 1,
  max = limits.transferBytes,
}: {
  min?: number
  max?: number
} = {}): Field<Uint8Array> {
  const checkCount = (count: number) => {
    if (count > max) refuse(`${count} bytes are over the limit of ${max}.`)
    if (count < min) refuse(`it needs at least ${min === 1 ? 'one byte' : `${min} bytes`}.`)
  }
  return new Field({ type: 'string', description: 'Hex bytes, such as "DE AD"' }, (value) => {
    const input = typeof value === 'string' && /^\s*\[/.test(value) ? parseListText(value) : value
    if (typeof input === 'string') {
      const parsed = parseHexString(input)
      checkCount(parsed.length)
      return parsed
    }
    if (!Array.isArray(input) && !(input instanceof Uint8Array)) {
      refuse(`${quote(input)} is not bytes. Write them as "DE AD" or [222, 173].`)
    }
    checkCount(input.length)
    return Uint8Array.from(input, (item, index) => within(index, () => parseByte(item)))
  })
}

const LEVELS = new Map<string, Level | 'on' | 'off'>([
  ['0', 0],
  ['false', 0],
  ['low', 0],
  ['1', 1],
  ['true', 1],
  ['high', 1],
  ['on', 'on'],
  ['off', 'off'],
])

/** An electrical level, or `on` or `off`, which follow the pin's `active_low`. */
export const level = (): Field<Level | 'on' | 'off'> =>
  new Field({ type: 'string', enum: ['low', 'high', 'on', 'off'] }, (value) => {
    const word = typeof value === 'object' ? '' : String(value).trim().toLowerCase()
    return LEVELS.get(word) ?? refuse(`${quote(value)} is not low, high, on, off, 0 or 1.`)
  })

/** A pin as the user named it. `ToolScope.pin` finds which one that is. */
export const pin = (): Field<string> =>
  new Field({ type: 'string', description: 'Number or name' }, (value) => {
    if (typeof value === 'string' && value.trim()) return value.trim()
    if (typeof value === 'number' && Number.isInteger(value) && value >= 0) return String(value)
    return refuse(`${quote(value)} is not a pin's number or name.`)
  })

/** A time in milliseconds, up to the longest wait. */
export const milliseconds = ({ min = 0 } = {}): Field<number> =>
  integer({ min, max: limits.waitMs })
