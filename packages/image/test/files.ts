/**
 * A little-endian ELF32 executable, laid out as in elf.h. Each section is
 * `{ name, bytes, address, loadAddress?, type?, flags?, link? }`, and by default is allocated.
 */
export function createElf(sections, { machine = 40, type = 2, entry = 0 } = {}) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer)
  const halves = (...values) => Buffer.from(Uint16Array.from(values).buffer)
  const names = Buffer.from(`\0${sections.map(({ name }) => `${name}\0`).join('')}.shstrtab\0`)
  const all = [...sections, { name: '.shstrtab', bytes: names, type: 3, flags: 0 }]
  const loadCount = all.filter(({ flags = 2 }) => flags & 2).length
  const [programs, headers] = [[], [Buffer.alloc(40)]]
  let offset = 52 + 32 * loadCount
  for (const section of all) {
    const { name, bytes, address = 0, loadAddress = address, type = 1, flags = 2 } = section
    const size = bytes.length
    if (flags & 2) programs.push(words(1, offset, address, loadAddress, size, size, 5, 1))
    const nameAt = names.indexOf(`\0${name}\0`) + 1
    headers.push(words(nameAt, type, flags, address, offset, size, section.link ?? 0, 0, 1, 0))
    offset += size
  }
  return Buffer.concat([
    Buffer.from('\x7fELF\x01\x01\x01'.padEnd(16, '\0')),
    halves(type, machine),
    words(1, entry, 52, offset, 0),
    halves(52, 32, loadCount, 40, headers.length, all.length),
    ...programs,
    ...all.map(({ bytes }) => bytes),
    ...headers,
  ])
}

/** One block, laid out as in the UF2 specification. */
export function createUf2Block(address, bytes, { number = 0, count = 1, family, flags = 0 } = {}) {
  const block = Buffer.alloc(512)
  const header = [0x0a324655, 0x9e5d5157, flags | (family ? 0x2000 : 0), address, bytes.length]
  block.set(Buffer.from(Uint32Array.from([...header, number, count, family ?? 0]).buffer))
  block.set(bytes, 32)
  block.writeUInt32LE(0x0ab16f30, 508)
  return block
}
