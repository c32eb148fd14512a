import { type ChipLink, limits, type Send, type ToolContext } from '@claw/core'
import { scanI2c, withSwitch } from '@claw/tools'
import { busOf, type Target } from './target.js'

/** Probes one address, in the way that a scan would. */
export async function probe(send: Send, addr: number): Promise<'ack' | 'nack' | 'busy'> {
  const { addresses, busy } = await scanI2c({ send, progress() {} }, [addr])
  if (busy.length > 0) return 'busy'
  return addresses.length > 0 ? 'ack' : 'nack'
}

/**
 * Runs `job` with a link to the chip. Its switch, if it has one, is opened to it alone, and left
 * as it was found however the job ends. `send` is the link's: give a vouched one only for reading.
 */
export async function withLink<T>(
  context: ToolContext,
  target: Target,
  job: (link: ChipLink) => Promise<T>,
  send: Send = context.send,
): Promise<T> {
  const { addr, declared } = target
  const maxBytes = Math.min(context.capability(busOf(target)).maxBytes, limits.transferBytes)
  const run = () => job({ addr, maxBytes, send, signal: context.signal })
  return declared ? withSwitch(context, declared, run) : run()
}
