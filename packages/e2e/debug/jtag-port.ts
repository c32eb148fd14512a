// An STM32F4's JTAG debug port, as OpenOCD's `remote_bitbang` adapter drives it. The registers are
// from the Arm Debug Interface v5 specification.
import type { Socket } from 'node:net'

/** Values are on their byte lanes, as on the chip's bus. An unmapped address rejects. */
export interface Bus {
  read(address: number, len: number): Promise<number>
  write(address: number, len: number, value: number): Promise<void>
}

/** The state after each state, for TMS low and high. */
const TAP: Record<string, [string, string]> = {
  reset: ['idle', 'reset'],
  idle: ['idle', 'selectDr'],
  selectDr: ['captureDr', 'selectIr'],
  selectIr: ['captureIr', 'reset'],
}
for (const register of ['Dr', 'Ir']) {
  TAP[`capture${register}`] = TAP[`shift${register}`] = [`shift${register}`, `exit1${register}`]
  TAP[`exit1${register}`] = [`pause${register}`, `update${register}`]
  TAP[`pause${register}`] = [`pause${register}`, `exit2${register}`]
  TAP[`exit2${register}`] = [`shift${register}`, `update${register}`]
  TAP[`update${register}`] = ['idle', 'selectDr']
}

const [ABORT, DPACC, APACC, IDCODE, BOUNDARY_IDCODE] = [0x8, 0xa, 0xb, 0xe, 1]
const [CSW, TAR, DRW] = [0, 4, 12]
const STICKYERR = 1 << 5

const toBits = (value: number, length = 32) => Array.from({ length }, (_, at) => (value >>> at) & 1)
const toNumber = (bits: number[]) => bits.reduce((sum, bit, at) => sum + bit * 2 ** at, 0)

/** The debug port and its one memory access port. */
class AccessPort {
  lastRead = 0
  #control = 0
  #select = 0
  #csw = 0x40
  #tar = 0

  constructor(private readonly bus: Bus) {}

  debugPort(isRead: boolean, register: number, value: number): void {
    // Each power-up request is acknowledged in the next higher bit.
    const status = this.#control | ((this.#control & 0x5000_0000) << 1)
    if (isRead) this.lastRead = [0x2ba0_1477, status, this.#select, 0][register / 4] ?? 0
    else if (register === 8) this.#select = value
    else if (register === 4) {
      this.#control = (value & 0x5000_0f01) | (this.#control & ~value & STICKYERR)
    }
  }

  async memoryPort(isRead: boolean, low: number, value: number): Promise<void> {
    const register = low | (this.#select & 0xf0)
    if (this.#select >>> 24) this.lastRead = 0
    else if (register >= DRW && register < 0x20) await this.#transfer(isRead, register, value)
    else if (isRead) {
      const values = { [CSW]: this.#csw, [TAR]: this.#tar, 248: 0xe00f_f003, 252: 0x2477_0011 }
      this.lastRead = values[register] ?? 0
    } else if (register === CSW) this.#csw = (value & ~0x20) | 0x40
    else if (register === TAR) this.#tar = value
  }

  async #transfer(isRead: boolean, register: number, value: number): Promise<void> {
    const isBanked = register !== DRW
    const len = isBanked ? 4 : 1 << (this.#csw & 3)
    const address = isBanked ? ((this.#tar & ~15) | (register & 12)) >>> 0 : this.#tar
    try {
      if (isRead) this.lastRead = await this.bus.read(address, len)
      else await this.bus.write(address, len, value)
    } catch {
      this.#control |= STICKYERR
    }
    if (!isBanked && this.#csw & 0x10) this.#tar = (this.#tar + len) >>> 0
  }
}

/** Serves one OpenOCD. The core's TAP is nearest to TDO, and the boundary scan TAP follows it. */
export async function serveJtag(socket: Socket, bus: Bus): Promise<void> {
  const port = new AccessPort(bus)
  let [state, clock, instruction, boundary, shift] = ['reset', 0, IDCODE, BOUNDARY_IDCODE, [0]]

  function captureData(): number[] {
    const access = [ABORT, DPACC, APACC].includes(instruction) && [
      0,
      1,
      0,
      ...toBits(port.lastRead),
    ]
    const core = instruction === IDCODE ? toBits(0x4ba0_0477) : access || [0]
    return [...core, ...(boundary === BOUNDARY_IDCODE ? toBits(0x0643_3041) : [0])]
  }

  function rise(tms: number, tdi: number): Promise<void> | void {
    if (state === 'captureIr') shift = [...toBits(1, 4), ...toBits(1, 5)]
    else if (state === 'captureDr') shift = captureData()
    else if (state.startsWith('shift')) shift = [...shift.slice(1), tdi]
    state = TAP[state]?.[tms] ?? 'reset'
    if (state === 'reset') [instruction, boundary] = [IDCODE, BOUNDARY_IDCODE]
    if (state === 'updateIr') {
      instruction = toNumber(shift.slice(0, 4))
      boundary = toNumber(shift.slice(4))
    }
    if (state !== 'updateDr') return
    const [register, value] = [4 * toNumber(shift.slice(1, 3)), toNumber(shift.slice(3, 35))]
    if (instruction === DPACC) port.debugPort(shift[0] === 1, register, value)
    if (instruction === APACC) return port.memoryPort(shift[0] === 1, register, value)
  }

  // "0" to "7" set TCK, TMS and TDI, and "R" asks for TDO.
  for await (const chunk of socket) {
    let reply = ''
    for (const byte of chunk as Buffer) {
      if (byte === 0x52) reply += shift[0]
      if (byte >> 3 !== 6) continue
      const pending = byte & 4 && !clock ? rise((byte >> 1) & 1, byte & 1) : undefined
      if (pending) await pending
      clock = byte & 4
    }
    if (reply) socket.write(reply)
  }
}
