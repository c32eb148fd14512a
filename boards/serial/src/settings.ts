import { arg, type Parsed } from '@claw/core'
import { portFields } from './discovery.js'
import { FRAMING } from './framing.js'

const MEBIBYTE = 1024 * 1024

export const DEFAULT_BUFFER_BYTES = MEBIBYTE
export const DEFAULT_LOG_BYTES = 16 * MEBIBYTE
export const DEFAULT_RESET = { reset_line: 'dtr', reset_ms: 100 } as const

export const settings = arg
  .object({
    ...portFields(),
    baud_rate: arg.integer({ min: 1, max: 12_000_000 }).optional(),
    data_bits: arg.choice(FRAMING.dataBits).optional(),
    parity: arg.choice(FRAMING.parity).optional(),
    stop_bits: arg.choice(FRAMING.stopBits).optional(),
    flow_control: arg.choice(FRAMING.flowControl).optional(),
    dtr: arg.boolean().optional(),
    rts: arg.boolean().optional(),
    reset_line: arg.choice(['dtr', 'rts']).default(DEFAULT_RESET.reset_line),
    reset_ms: arg.integer({ min: 1, max: 10_000 }).default(DEFAULT_RESET.reset_ms),
    buffer_bytes: arg.integer({ min: 1, max: 256 * MEBIBYTE }).default(DEFAULT_BUFFER_BYTES),
    open: arg.choice(['use', 'start']).optional(),
    log: arg.string().optional().orEmpty(),
    log_bytes: arg.integer({ min: 1024 }).optional(),
  })
  .map((entry, refuse) =>
    (entry.port ?? entry.serial_number) ? entry : refuse('it needs "port" or "serial_number".'),
  )

export type Settings = Parsed<typeof settings>
