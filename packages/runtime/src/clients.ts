import type { CallOrigin } from '@claw/core'

/** A client with no session leaves without a word, so only the latest are remembered. */
const MAX_MEMORIES = 1024

/** What is kept between one client's calls to one device. */
export interface ClientMemory {
  /** The tools' own, such as the read position in a serial buffer. */
  readonly values: Map<string, unknown>
  /** The number of the last notice that it was given. */
  heard?: number
  /** Its connection, while it has one. */
  left?: AbortSignal
}

interface Connection {
  client: string
  id: string
  user?: string
  operator: boolean
  since: string
}

/** Who is connected, and what each client has seen of each device. */
export class Clients {
  readonly #memories = new Map<string, ClientMemory>()
  readonly #connections = new Map<AbortSignal, Connection>()

  constructor(private readonly onLeft: (left: AbortSignal) => void) {}

  get connected(): Connection[] {
    return [...this.#connections.values()]
  }

  /** Notes the connection that a call came on. */
  greet({ client, caller }: CallOrigin): void {
    const left = caller?.left
    if (!left || left.aborted || this.#connections.has(left)) return
    const { id, user, operator = false } = caller
    this.#connections.set(left, { client, id, user, operator, since: new Date().toISOString() })
    left.addEventListener('abort', () => {
      this.#connections.delete(left)
      this.onLeft(left)
    })
  }

  memoryOf({ client, caller }: CallOrigin, device = ''): ClientMemory {
    const key = `${caller?.user ?? ''}\n${client}\n${device}`
    const memory: ClientMemory = this.#memories.get(key) ?? { values: new Map() }
    this.#memories.delete(key)
    if (this.#memories.size >= MAX_MEMORIES) this.#forgetOne()
    this.#memories.set(key, memory)
    if (!memory.left || memory.left.aborted) memory.left = caller?.left
    return memory
  }

  /** The one unused for longest goes, but a connected client's goes last. */
  #forgetOne(): void {
    const [oldest = ''] = this.#memories.keys()
    for (const [key, { left }] of this.#memories) {
      if (!left || left.aborted) return void this.#memories.delete(key)
    }
    this.#memories.delete(oldest)
  }
}
