import type { BenchEvent, CallOptions, Claw, ToolResult } from '@claw/core'

/** The way to one bench: the whole of a Claw, or one bench of a fleet. */
export class BenchLink {
  constructor(
    /** Returns another Claw once the page's server has joined a restarted bench. */
    private readonly claw: () => Claw,
    private readonly bench?: string,
  ) {}

  call(tool: string, args: object, options: CallOptions): Promise<ToolResult> {
    const routed = this.bench === undefined || tool === 'bench_list' ? {} : { bench: this.bench }
    return this.claw().call(tool, { ...args, ...routed }, options)
  }

  tools() {
    return this.claw().tools()
  }

  onToolsChanged(listener: () => void): () => void {
    return this.claw().onToolsChanged(listener)
  }

  /** Every event that the bench still has, and then each new one. Throws if the bench goes. */
  events(signal: AbortSignal): AsyncIterable<BenchEvent> | BenchEvent[] {
    return this.claw().events?.({ after: 0, reconnect: false, bench: this.bench, signal }) ?? []
  }
}
