import {
  arg,
  ClawError,
  defineTool,
  formatHex,
  limits,
  type Send,
  type ToolContext,
} from '@claw/core'
import { ok } from '../result.js'

const EVERY_ADDRESS = Array.from({ length: 0x78 - 0x08 }, (_, index) => 0x08 + index)

/** More chips than this, with no gap up to the last address, is a data line held low. */
const PLAUSIBLE_CHIPS = 16
/** More than this may be, and a reserved address then tells. */
const USUAL_CHIPS = 2

/** As i2cdetect: an empty write can corrupt some EEPROMs, and many sensors refuse an idle read. */
const probeMethod = (addr: number) =>
  (addr >= 0x30 && addr <= 0x37) || (addr >= 0x50 && addr <= 0x5f) ? 'read' : 'write'

const USE_READS =
  'If it can probe by reading a byte, run i2c_scan with method: "read". That can upset a write-only chip.'

/**
 * Where an adapter has no empty write, a read takes its place only at an address that the caller
 * named. For a whole bus that is the user's choice, as it is with `i2cdetect -r`.
 */
async function probe(send: Send, addr: number, method: 'read' | 'write', isNamed: boolean) {
  try {
    return await send({ name: 'i2c.probe', params: { addr, method } })
  } catch (thrown) {
    const { code, message, data } = ClawError.from(thrown)
    if (code !== 'unsupported' || method === 'read') throw thrown
    if (isNamed) return send({ name: 'i2c.probe', params: { addr, method: 'read' } })
    throw new ClawError(code, `${message} ${USE_READS}`, data)
  }
}

async function answersAtReserved(send: Send): Promise<boolean> {
  try {
    return (await probe(send, limits.firstAddress, 'read', true)).state === 'ack'
  } catch (error) {
    if (['denied', 'unsupported'].includes(ClawError.from(error).code)) return false
    throw error
  }
}

/** Probes each address. Those that policy or the adapter rules out are `skipped`, never absent. */
export async function scanI2c(
  { send, progress }: Pick<ToolContext, 'send' | 'progress'>,
  candidates: readonly number[] = EVERY_ADDRESS,
  method: 'auto' | 'read' = 'auto',
): Promise<{ addresses: number[]; busy: number[]; skipped: number[]; skipReason?: string }> {
  const found = { addresses: [] as number[], busy: [] as number[], skipped: [] as number[] }
  let refusal: ClawError | undefined
  let lastSilent = -1
  for (const [index, addr] of candidates.entries()) {
    try {
      const how = method === 'auto' ? probeMethod(addr) : method
      const { state } = await probe(send, addr, how, candidates !== EVERY_ADDRESS)
      if (state === 'ack') found.addresses.push(addr)
      if (state === 'nack') lastSilent = addr
      if (state === 'busy') found.busy.push(addr)
    } catch (thrown) {
      const error = ClawError.from(thrown)
      if (error.code !== 'denied' && error.code !== 'unsupported') throw error
      found.skipped.push(addr)
      refusal ??= error
    }
    progress(index + 1, candidates.length)
  }
  if (refusal && found.skipped.length === candidates.length) throw refusal
  const unbroken = found.addresses.filter((addr) => addr > lastSilent)
  const isSuspect = unbroken.length > USUAL_CHIPS
  if (unbroken.length > PLAUSIBLE_CHIPS || (isSuspect && (await answersAtReserved(send)))) {
    const from = lastSilent < 0 ? '' : ` from ${formatHex(unbroken[0] ?? 0)} on`
    throw new ClawError(
      'bus_fault',
      `every address${from} answered, so SDA is stuck low. Check the pull-ups, and power-cycle the bus.`,
    )
  }
  return { ...found, skipReason: refusal?.message }
}

const listed = (addresses: number[]) => addresses.map((addr) => formatHex(addr)).join(', ')

export const i2cScan = defineTool({
  name: 'i2c_scan',
  description: 'Find the addresses that answer on an I2C bus. Changes nothing.',
  parameters: arg.object({
    // First, so that the command line takes it as a word: `claw i2c scan i2c1`.
    device: arg.string().describe('Needed if several fit').optional(),
    method: arg
      .choice(['auto', 'read'])
      .describe('read, if the adapter cannot probe with a write')
      .default('auto')
      .orEmpty(),
  }),
  effect: 'read',
  needs: 'i2c',
  touches: () => ({ addr: [] }),
  async execute({ method }, context) {
    const { addresses, busy, skipped, skipReason } = await scanI2c(context, EVERY_ADDRESS, method)
    const lines = [addresses.length > 0 ? `Found: ${listed(addresses)}` : 'No devices found']
    if (busy.length > 0) lines.push(`Held by a kernel driver: ${listed(busy)}`)
    if (skipped.length === 0) return ok(lines.join('\n'), { addresses, busy })
    const which = skipped.length > 8 ? `${skipped.length} addresses` : listed(skipped)
    return ok([...lines, `Skipped ${which}: ${skipReason}`].join('\n'), {
      addresses,
      busy,
      skipped,
      skip_reason: skipReason,
    })
  },
})
