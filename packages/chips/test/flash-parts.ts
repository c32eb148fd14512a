// Real parts, as the simulator's W25Q with each one's differences. The facts are flashrom's.
import { answering, flashWith, hex, MIB, noise } from './memory-bench.js'

/** `handlers` take an instruction in place of the flash. `pass` sends one on to it. */
function varying(flash, handlers) {
  const pass = (bytes) => flash.transfer(Uint8Array.from(bytes), { mode: 0 })
  return {
    transfer: (bytes) =>
      (handlers[`${hex([bytes[0]]).toUpperCase()}h`] ?? pass)(bytes, pass) ??
      Buffer.alloc(bytes.length, 0xff),
  }
}

const ignore = () => undefined
const answer = (value) => (bytes) => Buffer.alloc(bytes.length, value)
const addressOf = (bytes) => Buffer.from(bytes).readUintBE(1, 3)

function part(id, sizeBytes, handlers = () => ({}), options = {}) {
  const flash = flashWith(noise(0x30000), { sizeBytes, sfdp: false, ...options })
  return { flash, spi: answering(varying(flash, handlers(flash)), { 159: id }) }
}

/** 16 MiB, with an SFDP table that says 8. */
function w25q128rv() {
  const small = flashWith([], { sizeBytes: 8 * MIB })
  return part('ef4018', 16 * MIB, () => ({ '5Ah': (bytes) => small.transfer(bytes, { mode: 0 }) }))
}

/** 20h erases 64 KiB. With another `id`, it is a part that is not what it says. */
const mx25l3205a = (id = 'c22016') =>
  part(id, 4 * MIB, () => ({ '20h': (bytes, pass) => pass([0xd8, ...bytes.subarray(1)]) }))

const en25p32 = (id = '1c2016') => part(id, 4 * MIB, () => ({ '20h': ignore }))

const NO_FOUR_BYTE_WRITES = { '12h': ignore, '21h': ignore, DCh: ignore }

const w25q256fv = () => part('ef4019', 32 * MIB, () => NO_FOUR_BYTE_WRITES)

const mx25l25635e = () =>
  part('c22019', 32 * MIB, (flash) => ({
    ...NO_FOUR_BYTE_WRITES,
    '13h': ignore,
    // Bit 2 of its Security Register shows four-byte mode.
    '2Bh': (bytes) => answer(flash.status & (1 << 16) ? 0x04 : 0)(bytes),
  }))

/** A page of 32 bytes, within which a longer program wraps. */
const mx25l5121e = () =>
  part('c22210', MIB, () => ({
    '02h': (bytes, pass) =>
      (addressOf(bytes) % 32) + bytes.length - 4 > 32 ? undefined : pass(bytes),
  }))

/** Every block is locked at power-up, and the status register does not show it. */
function sst26vf016b() {
  const state = { locks: Buffer.from('5555ffffffff', 'hex') }
  const unlessLocked = (bytes, pass) => (state.locks.some(Boolean) ? undefined : pass(bytes))
  const handlers = () => ({
    '02h': unlessLocked,
    '20h': unlessLocked,
    '72h': () => Buffer.from([0xff, ...state.locks]),
    '98h': () => void state.locks.fill(0),
    '42h': (bytes) => void state.locks.set(bytes.subarray(1)),
  })
  return { ...part('bf2641', 2 * MIB, handlers), state }
}

/** It powers up protected. 02h programs one byte, and ADh goes on by words until 04h. */
function sst25vf016b() {
  let next: number | undefined
  const handlers = (flash) => ({
    '02h': (bytes, pass) => (next === undefined ? void pass(bytes.subarray(0, 5)) : undefined),
    '03h': (bytes, pass) => (next === undefined ? pass(bytes) : undefined),
    ADh(bytes, pass) {
      if (next !== undefined) pass([0x06])
      const at = next ?? addressOf(bytes) & ~1
      if (bytes.length !== (next === undefined ? 6 : 3) || !(flash.status & 0x02)) return
      pass([0x02, at >> 16, at >> 8, at, ...bytes.subarray(-2)])
      next = at + 2
    },
    '04h'(bytes, pass) {
      next = undefined
      return pass(bytes)
    },
  })
  return part('bf2541', 2 * MIB, handlers, { status: 0x1c })
}

/** Bit 4 of its status is the /WP pin. One status write protects or unprotects every sector. */
function at25df321a() {
  const state = { isProtected: true }
  const unlessProtected = (bytes, pass) => (state.isProtected ? undefined : pass(bytes))
  const handlers = () => ({
    '02h': unlessProtected,
    '20h': unlessProtected,
    '05h': (bytes, pass) => pass(bytes).map((bits) => bits | (state.isProtected ? 0x1c : 0x10)),
    '01h'(bytes, pass) {
      if ([0, 0x3c].includes(bytes[1] & 0x3c)) state.isProtected = Boolean(bytes[1] & 0x3c)
      pass([0x04])
    },
  })
  return { ...part('1f4701', 4 * MIB, handlers), state }
}

export const parts = {
  w25q128rv,
  mx25l3205a,
  en25p32,
  w25q256fv,
  mx25l25635e,
  mx25l5121e,
  sst26vf016b,
  sst25vf016b,
  at25df321a,
}
