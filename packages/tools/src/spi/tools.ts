import { arg, defineTool, type Field, formatBytes, formatHex, limits, toHex } from '@claw/core'
import { ok } from '../result.js'
import { checkTransferSize } from '../transfer-size.js'
import { withoutRange } from '../without-range.js'

export const spiClockFields = {
  speed: withoutRange(arg.integer({ min: 1, max: 125_000_000 }))
    .describe('Clock in Hz. Default 1000000')
    .default(1_000_000),
  mode: arg.choice([0, 1, 2, 3]).describe('CPOL/CPHA. Default 0').default(0),
  bits: arg.integer({ min: 1, max: 32 }).describe('Bits per word. Default 8').default(8),
}

/** Elsewhere this is refused, since it may be binary. Here 0Bh is a flash's Fast Read instruction. */
const LOOKS_BINARY = /\b0b([01]{8})\b/gi

/** Bytes for the SPI bus, with a warning if some of them could have been meant as binary. */
export function spiBytes(field: Field<Uint8Array>) {
  return arg.custom(field.json, (input): { bytes: Uint8Array; warning?: string } => {
    const [word] =
      (typeof input === 'string' && !input.includes('[') && input.match(LOOKS_BINARY)) || []
    if (!word) return { bytes: field.parse(input) }
    const warning = `Warning: ${word} is read as five hex bytes. For that binary number, write ${formatHex(Number(word))}.`
    return { bytes: field.parse(String(input).replace(LOOKS_BINARY, '0b $1')), warning }
  })
}

export const spiTransfer = defineTool({
  name: 'spi_transfer',
  description:
    'One full-duplex SPI transfer with chip select held. Returns every byte received, even ' +
    'during the command. For a flash, prefer memory_read and memory_write.',
  parameters: arg
    .object({
      bytes: spiBytes(arg.bytes({ min: 0 })),
      read_len: arg
        .integer({ max: limits.transferBytes })
        .describe('Zeros to clock after the bytes')
        .default(0),
      ...spiClockFields,
    })
    .map(({ bytes, ...rest }) => ({ ...bytes, ...rest }))
    .map((args, refuse) =>
      args.bytes.length + args.read_len > 0 ? args : refuse('there are no bytes to transfer.'),
    ),
  effect: 'write',
  needs: 'spi',
  touches({ bytes, read_len, speed, mode, warning }, scope) {
    checkTransferSize(scope, 'spi', bytes.length + read_len)
    const sent = [formatBytes(bytes), read_len > 0 && `${read_len} zeros`].filter(Boolean)
    const summary = `send ${sent.join(' and ')}, in mode ${mode} at ${speed} Hz`
    return { bus: 'spi', summary: warning ? `${summary}. ${warning}` : summary }
  },
  async execute({ bytes, read_len, speed, mode, bits, warning }, { send }) {
    const padded = Buffer.concat([bytes], bytes.length + read_len)
    const params = { bytes: padded, speedHz: speed, mode, bits }
    const { bytes: received, speedHz } = await send({ name: 'spi.transfer', params })
    const rate = speedHz !== speed && `Clocked at ${speedHz} Hz`
    const output = [formatBytes(received), rate, warning].filter(Boolean).join('\n')
    return ok(output, { hex: toHex(received), speed: speedHz })
  },
})
