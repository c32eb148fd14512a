import { type Caller, ClawError } from '@claw/core'
import { createLeaving } from '../leaving.js'

const MAX_CALLERS = 1024

interface Present {
  leaving: AbortController
  caller: Caller
  operator: Caller
}

/** The callers on one connection: the client itself, and its own callers if it is a front end. */
export class Callers {
  private readonly present = new Map<string | undefined, Present>()

  constructor(private readonly connection: Pick<Caller, 'id' | 'user'>) {}

  get(name: string | undefined, isOperator: boolean): Caller {
    const { caller, operator } = this.present.get(name) ?? this.add(name)
    return isOperator ? operator : caller
  }

  leave(name: string | undefined): void {
    this.present.get(name)?.leaving.abort()
    this.present.delete(name)
  }

  leaveAll(): void {
    for (const name of this.present.keys()) this.leave(name)
  }

  private add(name: string | undefined): Present {
    if (this.present.size >= MAX_CALLERS) {
      throw new ClawError('busy', `one connection may have at most ${MAX_CALLERS} callers.`)
    }
    const { id, user } = this.connection
    const leaving = createLeaving()
    const caller = { id: name === undefined ? id : `${id}/${name}`, user, left: leaving.signal }
    const present = { leaving, caller, operator: { ...caller, operator: true } }
    this.present.set(name, present)
    return present
  }
}
