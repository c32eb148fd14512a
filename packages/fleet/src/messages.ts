// What is said outside a stream. Each is one JSON object, and unknown members are ignored.
import { printable } from '@claw/core'
import type { Msg } from '@nats-io/transport-node'

/** The topics that are not streams. A question has an `id`, which its answer repeats. */
export const TOPICS = {
  card: 'card',
  roster: 'roster',
  open: 'open',
  stop: 'stop',
  forget: 'forget',
  answer: 'answer',
} as const

export type Body = Record<string, unknown>

/** What a bench says of itself. Its name comes from the subject. */
export interface Card {
  name: string
  labels: Record<string, string>
  devices: string[]
  locked_by?: string
  /** A digest of its tools. Benches with the same one need be asked only once. */
  tools: string
}

export function bodyOf(message: Msg): Body {
  try {
    return Object(message.json())
  } catch {
    return {}
  }
}

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

const text = (value: unknown) => printable(typeof value === 'string' ? value : '').slice(0, 256)

export function readCard(name: string, { labels, devices, locked_by, tools }: Body): Card {
  const pairs = Object.entries(Object(labels)).map((pair) => pair.map(text))
  return {
    name,
    labels: Object.fromEntries(pairs),
    devices: listOf(devices).map(text),
    ...(locked_by === undefined ? {} : { locked_by: text(locked_by) }),
    tools: text(tools),
  }
}
