import { ClawError, formatHex } from '@claw/core'

export const ADDRESS_SPACE = 2 ** 32

export interface Range {
  address: number
  len: number
}

/** Flash memory that is erased in blocks of one size. */
export interface FlashRegion extends Range {
  blockBytes: number
}

/** Reads the target's memory. It rejects if any byte is unmapped. */
export type ReadMemory = (address: number, len: number) => Promise<Buffer>

export const endOf = ({ address, len }: Range) => address + len

export const contains = (range: Range, address: number) =>
  address >= range.address && address < endOf(range)

export const overlaps = (a: Range, b: Range) => a.address < endOf(b) && b.address < endOf(a)

export const rangeOf = (block: { address: number; bytes: Uint8Array }): Range => ({
  address: block.address,
  len: block.bytes.length,
})

/** Splits a range into pieces of at most `maxBytes`. */
export function* piecesOf({ address, len }: Range, maxBytes: number): Generator<Range> {
  for (let done = 0; done < len; done += maxBytes) {
    yield { address: address + done, len: Math.min(maxBytes, len - done) }
  }
}

/** Returns undefined if the address cannot be read. A lost connection still rejects. */
export const ifMapped = <T>(reading: Promise<T>) =>
  reading.catch((error) => {
    if (ClawError.from(error).code !== 'bus_fault') throw error
    return undefined
  })

export const formatAddress = (address: number) => formatHex(address, 8)

export const formatRange = (range: Range) =>
  range.len === 1
    ? formatAddress(range.address)
    : `${formatAddress(range.address)}-${formatAddress(endOf(range) - 1)}`
