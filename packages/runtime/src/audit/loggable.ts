import { toHex } from '@claw/core'

const MAX_DEPTH = 8
/** Characters and list items in one value. The longest transfer fits, however it is spelled. */
const BUDGET = 64 * 1024

const HIDDEN = '[sensitive]'
const NEVER_SECRET = ['device', 'name', 'sensitive']

/** A batch's steps, or a step's arguments, given as JSON text that marks something sensitive. */
const SENSITIVE_JSON = /^\s*[[{].*sensitive\\*"\s*:(?!\s*(?:false|null))/s

/** Anything but a clear no: a call that is about to be refused must not leak either. */
const isSensitive = ({ sensitive }: { sensitive?: unknown }) =>
  sensitive != null && (typeof sensitive === 'object' || !/^(false|0)$/i.test(String(sensitive)))

/** Turns arguments and params into bounded JSON values: bytes as hex, and secrets left out. */
export class Loggable {
  /** Something was left out as sensitive. */
  hidSecret = false
  #budget = 0

  of(value: unknown): unknown {
    this.#budget = BUDGET
    return this.#convert(value, 0)
  }

  #convert(value: unknown, depth: number): unknown {
    if (typeof value === 'string' && SENSITIVE_JSON.test(value)) {
      this.hidSecret = true
      return HIDDEN
    }
    if (typeof value === 'string') {
      const room = Math.max(this.#budget, 0)
      this.#budget -= value.length
      return value.length > room ? `${value.slice(0, room)}…` : value
    }
    if (typeof value === 'bigint') return String(value)
    if (typeof value !== 'object' || value === null) return value
    if (value instanceof Uint8Array) return this.#convert(toHex(value.subarray(0, BUDGET)), depth)
    if (depth >= MAX_DEPTH || this.#budget <= 0) return '…'
    if (!Array.isArray(value)) return this.#convertTable(value as Record<string, unknown>, depth)
    const items = value.slice(0, this.#budget)
    this.#budget -= items.length
    return items.map((item) => this.#convert(item, depth + 1))
  }

  #convertTable(table: Record<string, unknown>, depth: number): unknown {
    const secret = isSensitive(table)
    this.hidSecret ||= secret
    const output: Record<string, unknown> = {}
    for (const key of Object.keys(table)) {
      this.#budget -= key.length
      if (this.#budget < 0) break
      const value = table[key]
      const hidden =
        secret && value != null && typeof value !== 'boolean' && !NEVER_SECRET.includes(key)
      output[key] = hidden ? HIDDEN : this.#convert(value, depth + 1)
    }
    return output
  }
}
