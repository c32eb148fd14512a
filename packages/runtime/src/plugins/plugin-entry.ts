import { ClawError, type Plugin, type PluginContext, type PluginReport } from '@claw/core'
import { locateError } from './error-location.js'

export interface Problem {
  status: 'skipped' | 'failed'
  error: ClawError
}

/** A plugin that the config asked for, and what became of it. */
export class PluginEntry {
  manifest?: Plugin
  /** The file that it was imported from. */
  url?: string
  /** It stands for good: the plugin's tools are not listed, and its devices cannot connect. */
  problem?: Problem
  /** It stands until a round of discovery goes well. */
  discoveryProblem?: Problem

  constructor(
    /** As the config names it. */
    readonly source: string,
    /** It was listed, and not just loaded for one `board_type`. */
    readonly discovers: boolean,
    public context: PluginContext,
  ) {}

  get name(): string {
    return this.manifest?.name ?? this.source
  }

  /** The manifest, if the plugin can be used. */
  get usable(): Plugin | undefined {
    return this.problem ? undefined : this.manifest
  }

  fail(thrown: unknown): void {
    this.problem ??= { status: 'failed', error: ClawError.from(thrown) }
  }

  report(devices: string[]): PluginReport {
    const problem = this.problem ?? this.discoveryProblem
    // A plugin is skipped on purpose, so only a failure needs its place in the code.
    const error = problem?.status === 'failed' ? locateError(problem.error) : problem?.error
    return {
      name: this.name,
      ...(this.source === this.name ? {} : { source: this.source }),
      status: problem?.status ?? 'loaded',
      ...(error ? { reason: error.message } : {}),
      devices,
    }
  }

  /** One sentence on its problem, if it has one. */
  get note(): string | undefined {
    const { status, reason } = this.report([])
    return reason && `${this.source} ${status === 'failed' ? 'failed' : 'was skipped'}: ${reason}`
  }
}
