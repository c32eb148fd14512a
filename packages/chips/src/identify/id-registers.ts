import { type ChipLink, formatHex } from '@claw/core'
import { readByte, readWord } from '../i2c.js'

/** With a value or mask above 0xFF it is a word. Bits outside `mask` are a revision, say. */
type IdRegister = readonly [register: number, value: number, mask?: number]

/** Texas Instruments' manufacturer ID. */
export const TI: IdRegister = [0xfe, 0x5449]

/** An ID check that passes if each of these registers holds its value. */
export const idRegisters =
  (...ids: IdRegister[]) =>
  async (link: ChipLink): Promise<string | undefined> => {
    const seen: string[] = []
    for (const [register, value, mask] of ids) {
      const wide = (mask ?? value) > 0xff
      const actual = await (wide ? readWord : readByte)(link, register)
      if ((actual & (mask ?? actual)) !== value) return undefined
      seen.push(`register ${formatHex(register)} is ${formatHex(actual, wide ? 4 : 2)}`)
    }
    return seen.join(' and ')
  }

type IdCheck = (link: ChipLink) => Promise<string | undefined>

/** For a part that is sold with either of two IDs. */
export const anyOf =
  (first: IdCheck, second: IdCheck): IdCheck =>
  async (link) =>
    (await first(link)) ?? second(link)

/**
 * For an address that is shared with a part whose few registers wrap round, so that what a user
 * stored at `twin` also shows at `register`, and could pass for the ID.
 */
export const idUnlessAt =
  (twin: number, register: number, value: number) => async (link: ChipLink) => {
    const evidence = await idRegisters([register, value])(link)
    return evidence && (await readByte(link, twin)) !== value ? evidence : undefined
  }

/** WHO_AM_I is 0x75, where a DS1307 shows its RAM at 0x35. */
export const invensenseId = (value: number) => idUnlessAt(0x35, 0x75, value)
