import { arg } from '@claw/core'
import type { PageMessage } from './protocol.js'

const type = arg.string()
const id = arg.integer()

const SHAPES = new Map<unknown, { parse(message: unknown): unknown }>([
  ['hello', arg.object({ type, token: arg.string(), bench: arg.string().optional() })],
  ['ack', arg.object({ type })],
  ['cancel', arg.object({ type, id })],
  ['call', arg.object({ type, id, tool: arg.string(), args: arg.record() })],
  ['console', arg.object({ type, id, device: arg.string(), cursor: arg.integer({ min: 0 }) })],
  ['csv', arg.object({ type, id, plot: arg.string() })],
])

/** Returns undefined for anything that the page would not send. */
export function parseMessage(text: string): PageMessage | undefined {
  try {
    const message = JSON.parse(text)
    return SHAPES.get(message.type)?.parse(message) as PageMessage | undefined
  } catch {
    return undefined
  }
}
