import type { Refuse } from './format.js'
import { forEachRecord, sumOf } from './records.js'
import { createCollector, type Segment } from './segment.js'

// From the M68000 Family Programmer's Reference Manual, appendix C, and srec_motorola(5) for S6.
const TYPES: Record<string, { role: string; addressBytes: number }> = {
  S0: { role: 'header', addressBytes: 2 },
  S1: { role: 'data', addressBytes: 2 },
  S2: { role: 'data', addressBytes: 3 },
  S3: { role: 'data', addressBytes: 4 },
  S5: { role: 'count', addressBytes: 2 },
  S6: { role: 'count', addressBytes: 3 },
  S7: { role: 'end', addressBytes: 4 },
  S8: { role: 'end', addressBytes: 3 },
  S9: { role: 'end', addressBytes: 2 },
}
const DATA_BYTES_PER_RECORD = 32

export async function decodeSRecords(
  content: Uint8Array,
  options: { refuse: Refuse; signal?: AbortSignal },
): Promise<Segment[]> {
  const collector = createCollector(content.length >> 1)
  let [count, last] = [0, '']

  await forEachRecord(content, { letter: 'S', markLength: 2 }, options, (record) => {
    const { mark, bytes, refuse } = record
    const { role, addressBytes } = TYPES[mark] ?? refuse('a record has an unknown type')
    if (last === 'end') refuse('there is more after the end record')
    if (bytes.length !== bytes.readUInt8(0) + 1 || bytes.length < addressBytes + 2) {
      refuse('a record has the wrong length')
    }
    if (sumOf(bytes) !== 0xff) refuse('a checksum is wrong')
    const address = bytes.readUIntBE(1, addressBytes)
    if (role === 'data') {
      collector.add(address, bytes.subarray(1 + addressBytes, -1))
      count++
    } else if (role === 'count' && address !== count % 256 ** addressBytes) {
      refuse(`it has ${count} data records, but says ${address}`)
    }
    last = role
  })
  // srec_cat ends with the count when there is no start address.
  if (last !== 'end' && last !== 'count') {
    options.refuse('it has no end record, so it may be cut short')
  }
  return collector.segments()
}

function formatRecord(mark: string, address: number, data: Uint8Array = new Uint8Array()): string {
  const addressBytes = TYPES[mark]?.addressBytes ?? 0
  const bytes = Buffer.alloc(addressBytes + data.length + 2)
  bytes[0] = bytes.length - 1
  bytes.writeUIntBE(address, 1, addressBytes)
  bytes.set(data, 1 + addressBytes)
  bytes[bytes.length - 1] = ~sumOf(bytes)
  return `${mark}${bytes.toString('hex').toUpperCase()}\n`
}

/** The text of a file whose bytes start at `address`. */
export async function* encodeSRecords(address: number, chunks: AsyncIterable<Uint8Array>) {
  let [at, text] = [address, formatRecord('S0', 0)]
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length; from += DATA_BYTES_PER_RECORD) {
      text += formatRecord('S3', at + from, chunk.subarray(from, from + DATA_BYTES_PER_RECORD))
    }
    yield Buffer.from(text)
    at += chunk.length
    text = ''
  }
  yield Buffer.from(text + formatRecord('S7', 0))
}
