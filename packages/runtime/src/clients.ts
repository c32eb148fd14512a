import type { CallOrigin } from '@claw/core'

/** A client with no session leaves without a word, so only the latest are remembered. */
const MAX_MEMORIES = 1024

/** What is kept between one client's calls to one device. */
export interface ClientMemory {
  /** The tools' own, such as the read position in a serial buffer. */
  readonly values: Map<string, unknown>
  /** The number of the last notice that it was given. */
  heard?: number
}

interface Remembered {
  readonly memory: ClientMemory
  /** The number of its last use. */
  used: number
  /** Not the signal itself: once aborted, that keeps the closed socket in memory. */
  connection?: Connection
}

interface Connection {
  readonly who: { client: string; id: string; user?: string; operator: boolean; since: string }
  open: boolean
}

/** Who is connected, and what each client has seen of each device. */
export class Clients {
  readonly #memories = new Map<string, Remembered>()
  readonly #connections = new Map<AbortSignal, Connection>()
  #uses = 0

  constructor(private readonly onLeft: (left: AbortSignal) => void) {}

  get connected(): Connection['who'][] {
    return [...this.#connections.values()].map(({ who }) => who)
  }

  /** Notes the connection that a call came on. */
  greet({ client, caller }: CallOrigin): void {
    const left = caller?.left
    if (!left || left.aborted || this.#connections.has(left)) return
    const { id, user, operator = false } = caller
    const who = { client, id, user, operator, since: new Date().toISOString() }
    const connection = { who, open: true }
    this.#connections.set(left, connection)
    left.addEventListener('abort', () => {
      connection.open = false
      this.#connections.delete(left)
      this.onLeft(left)
    })
  }

  memoryOf({ client, caller }: CallOrigin, device = ''): ClientMemory {
    const key = `${caller?.user ?? ''}\n${client}\n${device}`
    const remembered = this.#memories.get(key) ?? this.#add(key)
    remembered.used = ++this.#uses
    if (!remembered.connection?.open)
      remembered.connection = caller?.left && this.#connections.get(caller.left)
    return remembered.memory
  }

  #add(key: string): Remembered {
    if (this.#memories.size >= MAX_MEMORIES) this.#forgetOne()
    const remembered = { memory: { values: new Map() }, used: 0 }
    this.#memories.set(key, remembered)
    return remembered
  }

  /** The one unused for longest goes, but a connected client's goes last. */
  #forgetOne(): void {
    const rank = ({ used, connection }: Remembered) => (connection?.open ? this.#uses : 0) + used
    const [key] = [...this.#memories].reduce((a, b) => (rank(a[1]) < rank(b[1]) ? a : b))
    this.#memories.delete(key)
  }
}
