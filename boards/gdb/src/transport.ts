import { randomUUID } from 'node:crypto'
import { ClawError, type CommandHandlers } from '@claw/core'
import { isDeviceMemory } from './cortex-m/architecture.js'
import { planErase } from './cortex-m/flash-plan.js'
import { contains, endOf, formatRange, overlaps, type Range, rangeOf } from './memory.js'
import type { Session } from './remote/session.js'

const SRAM: Range = { address: 0x2000_0000, len: 0x2000_0000 }

function checkWritable({ flash, dialect }: Session, range: Range): void {
  if (flash.some((region) => overlaps(region, range))) {
    throw new ClawError('invalid_argument', `${formatRange(range)} is flash. Use debug_flash.`)
  }
  if (dialect.dropsDeviceWrites && isDeviceMemory(range)) {
    const message = `${dialect.name}'s GDB server ignores writes to peripheral and system registers.`
    throw new ClawError('unsupported', message)
  }
}

/** The debug capability's Commands, on whichever session is current. */
export function createDebugHandlers(current: () => Session): CommandHandlers {
  /** What `debug.flash_begin` erased, until `debug.flash_end`. */
  const erased = new WeakMap<Session, readonly Range[]>()

  const inTurn =
    <Params, Response>(work: (session: Session, params: Params) => Promise<Response>) =>
    (params: Params, signal: AbortSignal) => {
      const session = current()
      return session.inTurn(() => work(session, params), signal)
    }
  const act = <Params>(work: (session: Session, params: Params) => Promise<unknown>) =>
    inTurn((session, params: Params) => work(session, params).then(() => ({})))

  return {
    'debug.describe': inTurn(async ({ dialect, flash, epoch }) => ({
      server: dialect.name,
      flash,
      epoch,
    })),
    'debug.look': inTurn((session) => session.look()),
    'debug.read': inTurn(async (session, { address, len }) => ({
      bytes: await session.read(address, len),
    })),
    'debug.write': act(async (session, block) => {
      const range = rangeOf(block)
      checkWritable(session, range)
      // An emulator lets a plain write change the program.
      if (!contains(SRAM, range.address) && !isDeviceMemory(range)) session.epoch = randomUUID()
      await session.write(block.address, block.bytes)
    }),
    'debug.halt': act((session) => session.halt()),
    'debug.step': act((session) => session.step()),
    'debug.run': act((session, params) => session.run(params)),
    'debug.wait': async ({ timeoutMs }, signal) => ({
      state: await current().wait(timeoutMs, signal),
    }),
    'debug.clear': act((session) => session.clearBreakpoints()),

    'debug.flash_begin': act(async (session, { ranges }) => {
      const { flash, target } = session
      const size = (all: readonly Range[]) => all.reduce((sum, { len }) => sum + len, 0)
      // Policy has checked only these ranges, so erasing must reach no further.
      if (size(planErase(ranges, flash)) !== size(ranges)) {
        throw new ClawError('invalid_argument', 'the ranges must be whole flash blocks, ascending.')
      }
      await session.park()
      // The server may still hold the bytes of a flash that was cancelled.
      if (erased.delete(session) && flash.length > 0) await target.finishFlash()
      for (const range of flash.length > 0 ? ranges : []) await target.eraseFlash(range)
      erased.set(session, ranges)
    }),
    'debug.flash_write': act(async (session, block) => {
      const range = rangeOf(block)
      const isInside = (area: Range) => contains(area, range.address) && endOf(range) <= endOf(area)
      if (!erased.get(session)?.some(isInside)) {
        throw new ClawError('invalid_argument', `${formatRange(range)} has not been erased.`)
      }
      if (session.flash.length > 0) await session.target.writeFlash(block.address, block.bytes)
      else await session.target.write(block.address, block.bytes)
    }),
    'debug.flash_end': act(async (session) => {
      await session.park()
      if (erased.delete(session) && session.flash.length > 0) await session.target.finishFlash()
      await session.reset()
    }),
  }
}
