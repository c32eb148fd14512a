import { ClawError, type DeclaredChip, formatHex, type ToolContext } from '@claw/core'
import { withUndo } from '../undo.js'
import { scanI2c } from './scan.js'
import { readAt, writeAt } from './transfer.js'

/** A TCA9548A has one control register, with a bit for each channel, and no register number. */
const NO_POINTER = Uint8Array.of()

/**
 * Runs `job` with the chip reachable. Its switch, if it has one, is opened to it alone, and left as
 * it was found however the job ends.
 */
export async function withSwitch<T>(
  context: ToolContext,
  { chip, addr, via }: DeclaredChip,
  job: () => Promise<T>,
): Promise<T> {
  if (!via || addr === undefined) return job()
  const send = (chip && (await context.vouchFor(chip, addr))) ?? context.send
  const select = (channels: number, signal?: AbortSignal) =>
    writeAt((command) => send(command, signal), via.addr, NO_POINTER, Uint8Array.of(channels))
  const theSwitch = `the switch at ${formatHex(via.addr)}`
  const [before = 0] = await readAt(send, via.addr, NO_POINTER, 1)

  const run = async () => {
    if (before !== 0) await select(0)
    // Two chips would both answer, and both take what is written.
    const { addresses } = await scanI2c({ send, progress() {} }, [addr])
    if (addresses.length > 0) {
      throw new ClawError(
        'bus_fault',
        `a chip answers at ${formatHex(addr)} even with ${theSwitch} shut. Shut any other ` +
          'switch, or correct "via" in the config.',
      )
    }
    await select(1 << via.channel)
    return job()
  }
  const left = `Channel ${via.channel} of ${theSwitch} may be left open.`
  return withUndo(run, (signal) => select(before, signal), left)
}
