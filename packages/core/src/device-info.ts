import type { Capabilities } from './capabilities.js'
import type { Level } from './commands.js'

export interface DeviceInfo {
  readonly name: string
  readonly boardType: string
  /** `ready` is present but not yet opened. */
  readonly state: 'ready' | 'connected' | 'offline'
  readonly capabilities: Capabilities
  readonly details: Readonly<Record<string, unknown>>
}

/** A pin with what the config says of it. */
export interface ResolvedPin {
  /** Canonical, as Commands carry it. */
  readonly name: string
  /** Its name in the config, if it has one. */
  readonly label?: string
  readonly activeLow: boolean
  readonly safe?: Level
  readonly maxOnMs?: number
}
