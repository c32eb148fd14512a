import type { RemoteClient } from './client.js'
import type { DeadMan } from './dead-man.js'
import type { OpenLink } from './link.js'

/** How to reach one GDB server. */
export interface Server {
  /** What a list of devices shows. */
  name: string
  openLink: OpenLink
  createDeadMan?(client: RemoteClient): DeadMan
  /** claw starts it, so its first reply may take longer. */
  isOwn?: boolean
}
