const END_RECORD = ':00000001FF'
const SEGMENT_BYTES = 0x10000

/** Its types describe an ES module, and Node loads it as CommonJS. */
async function loadMemoryMap() {
  const { default: exported } = await import('nrf-intel-hex')
  return exported as unknown as typeof exported.default
}

/** The text of a file whose bytes start at `offset`, 64 KiB at a time. */
export async function* formatIntelHex(offset: number, chunks: AsyncIterable<Uint8Array>) {
  const MemoryMap = await loadMemoryMap()
  let [at, held] = [offset, Buffer.alloc(0)]
  const take = (count: number) => {
    const text = new MemoryMap([[at, held.subarray(0, count)]]).asHexString()
    at += count
    held = held.subarray(count)
    return text
  }
  const room = () => SEGMENT_BYTES - (at % SEGMENT_BYTES)
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk])
    if (held.length >= room()) yield Buffer.from(take(room()).slice(0, -END_RECORD.length))
  }
  yield Buffer.from(`${take(held.length)}\n`)
}
