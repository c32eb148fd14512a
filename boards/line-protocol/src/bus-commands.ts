import { ClawError, formatHex, toHex } from '@claw/core'
import { namePins } from './model.js'
import { LARGEST_NUMBER, type Request, refusal } from './replies.js'
import type { Handler, Session } from './session.js'

const MAX_OPERATIONS = 8
/** Eight bits, and I2C's acknowledgement. */
const CLOCKS_PER_BYTE = 9

interface Transfer {
  request: Request
  pins: readonly number[]
  hz: number
  written: number
  read: number
  /** Bytes on the bus. */
  clocked: number
}

/** Checks a transfer against the firmware's limits, sends it, and returns all the bytes read. */
async function send(session: Session, transfer: Transfer, signal: AbortSignal) {
  const { link, info, model, deadMan } = session
  const { request, hz, written, read, clocked } = transfer
  const { maxBytes = 0, maxLine = 0 } = info ?? {}
  if (Math.max(written, read) > maxBytes || request.join(' ').length > maxLine) {
    throw refusal(
      'unsupported',
      `its firmware takes at most ${maxBytes} bytes each way, in a request of ${maxLine} characters. Send fewer at a time.`,
    )
  }
  const safePin = namePins(model, transfer.pins).find(
    (name) => deadMan.safeLevel(name) !== undefined,
  )
  if (safePin) {
    throw refusal(
      'busy',
      `pin ${safePin} has a safe level, so no bus may use it. Move one of them.`,
    )
  }
  const busMs = (1000 * CLOCKS_PER_BYTE * clocked) / hz
  if (deadMan.guarding && busMs > deadMan.beatMs) {
    throw refusal(
      'unsupported',
      `this transfer would hold up the dead-man switch for ${Math.round(busMs)} ms. Send fewer bytes, or raise the speed.`,
    )
  }
  // A bus in software runs below its nominal rate.
  const [hex = '', rate] = await link.ask(request, {
    signal,
    extraMs: 2 * busMs,
    replyCharacters: 2 * read,
  })
  if (hex.length !== 2 * read) {
    throw new ClawError(
      'protocol',
      `the firmware sent ${hex.length / 2} bytes for ${read}. Check the cable.`,
    )
  }
  return { bytes: new Uint8Array(Buffer.from(hex, 'hex')), speedHz: Number(rate) }
}

export const transferI2c: Handler<'i2c.transfer'> = async (
  session,
  { addr, operations },
  signal,
) => {
  const bus = session.model.i2c
  if (!bus) throw refusal('unsupported', 'its firmware has no I2C.')
  if (operations.length > MAX_OPERATIONS) {
    throw refusal('unsupported', `one transfer has at most ${MAX_OPERATIONS} operations.`)
  }
  const words = operations.map((step) =>
    'read' in step ? `R${step.read}` : `W${toHex(step.write)}`,
  )
  const counts = operations.flatMap((step) => ('read' in step ? [step.read] : []))
  const read = counts.reduce((sum, count) => sum + count, 0)
  const written = operations.reduce(
    (sum, step) => sum + ('write' in step ? step.write.length : 0),
    0,
  )
  const request = ['I2C', bus.pins.join(), bus.hz, addr, ...words] as const
  const transfer = { ...bus, request, written, read, clocked: written + read + operations.length }

  const { bytes } = await send(session, transfer, signal).catch((thrown: unknown) => {
    const { code, data } = ClawError.from(thrown)
    if (code !== 'no_ack') throw thrown
    const detail = String(data?.reply).slice('ERR nack'.length).trim()
    throw new ClawError(
      'no_ack',
      detail
        ? `no acknowledgement from ${formatHex(addr)} (${detail}). Check the chip's datasheet, or run i2c_scan.`
        : `no chip answered at ${formatHex(addr)}. Check wiring and power, or run i2c_scan.`,
    )
  })
  let end = 0
  return {
    reads: counts.map((count) => {
      end += count
      return bytes.slice(end - count, end)
    }),
  }
}

export const probeI2c: Handler<'i2c.probe'> = async (session, { addr, method }, signal) => {
  const operations = [method === 'read' ? { read: 1 } : { write: new Uint8Array() }]
  try {
    await transferI2c(session, { addr, operations }, signal)
    return { state: 'ack' }
  } catch (error) {
    if (ClawError.from(error).code === 'no_ack') return { state: 'nack' }
    throw error
  }
}

export const transferSpi: Handler<'spi.transfer'> = async (session, params, signal) => {
  const bus = session.model.spi
  if (!bus) throw refusal('unsupported', 'its firmware has no SPI.')
  if (params.bits !== 8)
    throw refusal('unsupported', `SPI words here have 8 bits, not ${params.bits}.`)
  const hz = Math.min(Math.ceil(params.speedHz), LARGEST_NUMBER)
  const count = params.bytes.length
  const request = ['SPI', bus.pins.join(), hz, params.mode, toHex(params.bytes)] as const
  return send(session, { ...bus, request, hz, written: count, read: count, clocked: count }, signal)
}
