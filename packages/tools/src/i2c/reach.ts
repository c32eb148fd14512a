import type { I2cOperation, RegisterBytes, Target, ToolScope } from '@claw/core'
import { EVERY_VALUE } from '../bus.js'

type Range = readonly [from: number, to: number]

/**
 * The registers that a transfer reaches: from each register number on, one for each byte. A chip
 * that the config does not declare is taken to have one-byte numbers.
 */
function registerRanges(operations: I2cOperation[], declared?: RegisterBytes): Range[] {
  const width = declared ?? 1
  const runs: { first: number; count: number }[] = []
  for (const [index, operation] of operations.entries()) {
    if ('write' in operation) {
      const { write } = operation
      // Before a read, a second byte may be data or the rest of a two-byte number.
      const mayBeWide = !declared && write.length > 1 && 'read' in (operations[index + 1] ?? {})
      if (width === 0 || write.length < width || mayBeWide) return [EVERY_VALUE]
      runs.push({ first: Buffer.from(write).readUintBE(0, width), count: write.length - width })
    } else {
      const run = runs.at(-1)
      // The chip's pointer is wherever the last transfer left it.
      if (!run) return [EVERY_VALUE]
      run.count += operation.read
    }
  }
  const size = 256 ** width
  const ranges: Range[] = []
  for (const { first, count } of runs) {
    const last = first + Math.max(count, 1) - 1
    if (last < size) ranges.push([first, last])
    else if (count < size) ranges.push([first, size - 1], [0, last - size])
    else ranges.push(EVERY_VALUE)
  }
  return ranges
}

/** What policy checks for a transfer. */
export function transferTargets(addr: number, operations: I2cOperation[], width?: RegisterBytes) {
  const ranges = operations.length > 0 ? registerRanges(operations, width) : [EVERY_VALUE]
  return ranges.map((register): Target => ({ addr, register }))
}

/** The same for a tool, which knows if its register number is wider than policy will assume. */
export function plannedTargets(
  scope: ToolScope,
  addr: number,
  pointer: Uint8Array,
  operations: I2cOperation[],
): Target[] {
  const width = scope.registerBytes(addr)
  if (pointer.length > (width ?? 1)) return [{ addr, register: EVERY_VALUE }]
  return transferTargets(addr, operations, width)
}
