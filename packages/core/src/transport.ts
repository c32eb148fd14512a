import type { Command, Commands, OwnCommand, ResponseTo } from './commands.js'
import { ClawError } from './errors.js'

/**
 * The one way down to a device.
 *
 * Tool calls take turns, but passive Commands and safe levels do not wait for theirs. So `send`
 * and `acquire` can overlap themselves, and a board that can do one thing at a time keeps order.
 */
export interface Transport {
  /** Brackets one tool call or batch, and returns the function that ends it. Lazy open lives here. */
  acquire?(signal: AbortSignal): Promise<() => void | Promise<void>>
  /** Settles within a deadline of the board's own, and soon after `signal` aborts. */
  send<C extends Command>(command: C, signal: AbortSignal): Promise<ResponseTo<C>>
}

type Handler<Params, Response> = (
  params: Params,
  signal: AbortSignal,
) => Response | Promise<Response>

export type CommandHandlers = {
  [Name in keyof Commands]?: Handler<Commands[Name]['params'], Commands[Name]['response']>
} & { [own: OwnCommand['name']]: Handler<OwnCommand['params'], ResponseTo<OwnCommand>> }

/** A Transport from one typed function per Command. Any other Command is `unsupported`. */
export function createTransport(
  handlers: CommandHandlers,
  acquire?: Transport['acquire'],
): Transport {
  return {
    acquire,
    async send<C extends Command>({ name, params }: C, signal: AbortSignal) {
      const handler = handlers[name] as Handler<C['params'], ResponseTo<C>> | undefined
      if (!handler) throw new ClawError('unsupported', `this device cannot do ${name}.`)
      signal.throwIfAborted()
      return handler(params, signal)
    },
  }
}
