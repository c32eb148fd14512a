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

/** The lock that `claw lock` holds for this process. */
export const inheritedLock = ({ env = process.env }: JoinOptions): string | undefined =>
  env.CLAW_LOCK?.trim() || undefined
