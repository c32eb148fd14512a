import { ClawError } from '@claw/core'
import { isErased } from './bytes.js'
import type { FlashArray } from './flash-array.js'
import { type FlashBus, WINBOND } from './flash-bus.js'
import {
  AT25DF,
  CMP,
  protectBitsOf,
  READ_STATUS_2,
  READ_STATUS_3,
  readBlockLocks,
  SST26,
  WPS,
} from './flash-protection.js'

/** Puts the protection back. */
export type Relock = (bus: FlashBus) => Promise<void>

const WRITE_STATUS = 0x01
/** "Write Enable for Volatile Status Register" at Winbond, and "Enable-Write-Status-Register" at SST. */
const ENABLE_STATUS_WRITE = 0x50
const WRITE_BLOCK_LOCKS = 0x42
const GLOBAL_LOCK = 0x7e
const GLOBAL_UNLOCK = 0x98
const STATUS_DEADLINE_MS = 2000
/** BUSY and WEL, which no write sets. */
const STATE_BITS = 0x03
/** On an AT25DF, these four bits together protect every sector. */
const GLOBAL_PROTECT = 0x3c
const SPRL = 0x80

interface Way {
  /** After 50h, in place of Write Enable. At Winbond the change then ends with the power. */
  isVolatile?: boolean
  /** With Status Register-2, which a write of one byte would clear on older parts. */
  isPair?: boolean
}

/** The ways to write each maker's status register, in the order to try them. */
const WAYS: [id: RegExp, ways: Way[]][] = [
  [/^(ef|c8|0140)/, [{ isVolatile: true, isPair: true }, { isPair: true }, {}]],
  [/^bf25/, [{ isVolatile: true }]],
  [/^(01(02|20)|1c|1f(42|6)|20(20|71|80|b[ab])|89|9d|c2)/, [{}]],
]

async function writeStatus(bus: FlashBus, { isVolatile, isPair }: Way, values: number[]) {
  const instruction = [WRITE_STATUS, ...values.slice(0, isPair ? 2 : 1)]
  if (!isVolatile) return bus.change(instruction, STATUS_DEADLINE_MS)
  await bus.ask([ENABLE_STATUS_WRITE])
  await bus.run(instruction, STATUS_DEADLINE_MS)
}

const stillLocked = ({ label }: FlashArray) =>
  new ClawError(
    'permission',
    `${label} ignored the write that lifts its protection. Hold its /WP pin high, and if it is ` +
      'locked until the next power-up, switch it off and on.',
  )

async function checkRestored(bus: FlashBus, mask: number, status: number): Promise<void> {
  if (((await bus.status()) & mask) === (status & mask)) return
  throw new ClawError('verify_failed', 'the flash did not take its protection bits back.')
}

async function clearStatusBits(flash: FlashArray, ways: Way[]): Promise<Relock> {
  const { writer: bus, geometry } = flash
  const mask = protectBitsOf(geometry.jedecId)
  const steady = async (opcode?: number) => (await bus.askTwice([opcode ?? 0x05], 1))[0] ?? 0
  const status1 = (await steady()) & ~STATE_BITS
  const status2 = ways.some(({ isPair }) => isPair) ? await steady(READ_STATUS_2) : 0xff
  const hasStatus2 = status2 !== 0xff
  for (const way of ways.filter(({ isPair }) => hasStatus2 || !isPair)) {
    await writeStatus(bus, way, [status1 & ~mask, status2 & ~CMP])
    if ((await bus.status()) & mask || (hasStatus2 && (await steady(READ_STATUS_2)) & CMP)) continue
    return async (bus) => {
      await writeStatus(bus, way, [status1, status2])
      await checkRestored(bus, mask, status1)
    }
  }
  await bus.disableWrites()
  throw stillLocked(flash)
}

/** "Global Protect/Unprotect". With SPRL set, the first write only clears that bit. */
async function unprotectAt25df(flash: FlashArray): Promise<Relock> {
  const bus = flash.writer
  const mask = protectBitsOf(flash.geometry.jedecId)
  const lock = (await bus.status()) & SPRL
  if (lock) await writeStatus(bus, {}, [0])
  await writeStatus(bus, {}, [0])
  if ((await bus.status()) & mask) throw stillLocked(flash)
  return async (bus) => {
    await writeStatus(bus, {}, [GLOBAL_PROTECT | lock])
    await checkRestored(bus, mask, mask)
  }
}

/** Lifts the flash's write protection. The instructions are those of flashrom's spi25_statusreg.c. */
export async function unlock(flash: FlashArray): Promise<Relock> {
  const { writer: bus, geometry } = flash
  const { jedecId } = geometry
  if (SST26.test(jedecId)) {
    const locks = await readBlockLocks(flash)
    await bus.change([GLOBAL_UNLOCK], STATUS_DEADLINE_MS)
    // All ones is an undriven MISO, and written back would lock some blocks against reading.
    if (isErased(locks)) return async () => {}
    return (bus) => bus.change([WRITE_BLOCK_LOCKS, ...locks], STATUS_DEADLINE_MS)
  }
  if (jedecId.startsWith(WINBOND) && (await bus.optionalRegister(READ_STATUS_3)) & WPS) {
    await bus.change([GLOBAL_UNLOCK], STATUS_DEADLINE_MS)
    return (bus) => bus.change([GLOBAL_LOCK], STATUS_DEADLINE_MS)
  }
  if (AT25DF.test(jedecId)) return unprotectAt25df(flash)
  return clearStatusBits(flash, WAYS.find(([id]) => id.test(jedecId))?.[1] ?? [])
}

export const canUnlock = (jedecId: string) =>
  [SST26, AT25DF, ...WAYS.map(([id]) => id)].some((id) => id.test(jedecId))
