/** Who is calling, as the front end knows it. One object serves all the calls of a connection. */
export interface Caller {
  /** Different for each connection. One caller's calls reach a device in the order sent. */
  readonly id: string
  /** The account that the front end authenticated, if it has accounts. It goes in the log. */
  readonly user?: string
  /** May use the tools named `operator/...`, and latch a stop. Never set it for a model. */
  readonly operator?: boolean
  /** Aborts when the connection ends, which cancels its calls. Absent if there is no session. */
  readonly left?: AbortSignal
}
