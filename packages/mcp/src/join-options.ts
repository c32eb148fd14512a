import type { Claw, ClawError } from '@claw/core'
import type { BootOptions } from '@claw/runtime'

export interface JoinOptions extends BootOptions {
  /** Joins a server whose policy is out of date. Each call then fails, except `device_stop`. */
  allowStale?: boolean
  /**
   * Joins as an operator: calls that name no `caller` are an operator's, whatever policy the server
   * has loaded. With no server, it also finds a lone `claw mcp`. Never set it for a model.
   */
  operator?: boolean
  /** For a URL. By default `CLAW_TOKEN`, or for an operator `CLAW_OPERATOR_TOKEN`. */
  token?: string
}

export interface JoinEachOptions extends JoinOptions {
  /** Is called for a process that cannot be joined, and the rest follow. By default that throws. */
  onFailure?(error: ClawError): void
  /** Passes over a lone `claw mcp` that has had no call, and so holds no device. */
  skipIdle?: boolean
  /** A fleet is joined without asking for its tools, so that a stop waits for nothing. */
  skipTools?: boolean
  /** For looking again later: the processes in it are passed over, and new ones are added. */
  joined?: Map<string, Claw>
}

/**
 * The options for the simulated bench that `claw lock` holds, unless these choose their own.
 * `CLAW_LOCK_SIM` is "twin", or the plugins for `only`.
 */
export function onLockedBench<Options extends JoinOptions>(options: Options): Options {
  const { env = process.env, only, twin } = options
  const simulated = inheritedLock(options) && env.CLAW_LOCK_SIM?.trim()
  if (!simulated || only || twin) return options
  return { ...options, ...(simulated === 'twin' ? { twin: true } : { only: simulated.split(',') }) }
}

/** The lock that `claw lock` holds for this process. */
export const inheritedLock = ({ env = process.env }: JoinOptions): string | undefined =>
  env.CLAW_LOCK?.trim() || undefined
