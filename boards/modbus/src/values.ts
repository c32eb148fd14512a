import { ClawError } from '@claw/core'

export const TYPE_NAMES = ['u16', 'i16', 'u32', 'i32', 'f32'] as const
export type TypeName = (typeof TYPE_NAMES)[number]

/** How values lie in registers. A coil or a discrete input has the type `bit`. */
export interface Format {
  readonly type: TypeName | 'bit'
  /** `big` has the high word in the first register. */
  readonly wordOrder: 'big' | 'little'
  /** The value is the stored number times this. */
  readonly scale: number
}

const F32_MAX = 3.4028234663852886e38

const TYPES = {
  bit: { words: 1, access: 'Uint16', min: 0, max: 1 },
  u16: { words: 1, access: 'Uint16', min: 0, max: 0xffff },
  i16: { words: 1, access: 'Int16', min: -0x8000, max: 0x7fff },
  u32: { words: 2, access: 'Uint32', min: 0, max: 0xffff_ffff },
  i32: { words: 2, access: 'Int32', min: -0x8000_0000, max: 0x7fff_ffff },
  f32: { words: 2, access: 'Float32', min: -F32_MAX, max: F32_MAX },
} as const

export const wordsPerValue = ({ type }: Format): number => TYPES[type].words

/** Without the noise of binary fractions: 3 times 0.1 is 0.3. */
const tidy = (value: number) => Number(value.toPrecision(14))

/** The shortest decimal that is the same 32-bit float: 0.1, and not 0.10000000149. */
function shortest(float: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(float.toPrecision(digits))
    if (Math.fround(candidate) === float) return candidate
  }
  return float
}

const ordered = (words: number[], { wordOrder }: Format) =>
  wordOrder === 'big' ? words : words.reverse()

export function decode(registers: readonly number[], format: Format): number[] {
  const { words, access } = TYPES[format.type]
  const view = new DataView(new ArrayBuffer(4))
  return Array.from({ length: registers.length / words }, (_, index) => {
    const own = ordered(registers.slice(index * words, (index + 1) * words), format)
    for (const [at, word] of own.entries()) view.setUint16(at * 2, word)
    const stored = view[`get${access}`](0)
    return tidy((format.type === 'f32' ? shortest(stored) : stored) * format.scale)
  })
}

function toStored(value: number, { type, scale }: Format): number {
  const { min, max } = TYPES[type]
  const stored = scale === 1 ? value : tidy(value / scale)
  const refuse = (why: string) => {
    const scaled = scale === 1 ? '' : ` with scale ${scale}`
    return new ClawError('invalid_argument', `${value} does not fit ${type}${scaled}: ${why}.`)
  }
  const rounded = type === 'f32' ? Math.fround(stored) : stored
  if (!(rounded >= min && rounded <= max))
    throw refuse(`it holds ${tidy(min * scale)} to ${tidy(max * scale)}`)
  if (rounded === 0 && value !== 0) throw refuse('it would be stored as 0')
  if (type !== 'f32' && !Number.isInteger(stored)) throw refuse(`it holds multiples of ${scale}`)
  return stored
}

/** Throws for a value that its type cannot hold. Only a float is rounded. */
export function encode(values: readonly number[], format: Format): number[] {
  const { words, access } = TYPES[format.type]
  const view = new DataView(new ArrayBuffer(4))
  return values.flatMap((value) => {
    view[`set${access}`](0, toStored(value, format))
    return ordered([view.getUint16(0), view.getUint16(2)].slice(0, words), format)
  })
}
