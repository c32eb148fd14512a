import { statSync } from 'node:fs'
import { ClawError } from '@claw/core'
import { homePolicyFile, rereadPolicies, type Setup } from '../config/setup.js'
import type { CapabilityTable } from '../plugins/capability-table.js'
import { Policy } from './policy.js'
import { compile, type Layer } from './rule.js'

interface Owner {
  /** Throws for rules that could not start the bench. */
  validate(layers: Layer[]): void
  onChanged(problem?: string): void
}

/**
 * The policy in force: the files as they were loaded, and also as they are now. So an edit can
 * tighten it at once, and loosens nothing until an operator reloads.
 */
export class PolicyFiles {
  /** Why the files on disk are not in force, if they are not. */
  problem?: string
  #loaded: Layer[]
  #edited?: Layer[]
  #policy: Policy
  #stamp = ''
  #checkedMs = Number.NEGATIVE_INFINITY
  #reading?: Promise<void>
  readonly #paths: string[]

  constructor(
    private readonly setup: Setup,
    private readonly capabilities: CapabilityTable,
    private readonly owner: Owner,
  ) {
    this.#paths = [homePolicyFile(setup.home), ...(setup.file ? [setup.file] : [])]
    this.#loaded = compile(setup.policies, capabilities)
    this.#policy = new Policy(this.#loaded, capabilities)
  }

  get policy(): Policy {
    return this.#policy
  }

  /** The loaded files, and the edited ones if there are any. Each set must allow a call. */
  get versions(): Layer[][] {
    return this.#edited ? [this.#loaded, this.#edited] : [this.#loaded]
  }

  /** Returns a promise only if a file has changed. It looks unless it did so within `maxAgeMs`. */
  refresh(maxAgeMs = 0): Promise<void> | undefined {
    if (this.setup.oneShot || this.#reading) return this.#reading
    if (performance.now() - this.#checkedMs < maxAgeMs) return undefined
    this.#checkedMs = performance.now()
    const stamp = this.#paths.map(stampOf).join()
    if (stamp === this.#stamp) return undefined
    this.#stamp = stamp
    this.#reading = this.#readEdits().finally(() => {
      this.#reading = undefined
    })
    return this.#reading
  }

  /** Makes the files as they are now the only policy. If one is broken, nothing changes. */
  async reload(): Promise<string[]> {
    await this.refresh()
    const layers = compile(await rereadPolicies(this.setup), this.capabilities)
    this.owner.validate(layers)
    this.#loaded = layers
    this.#enforce(undefined)
    return layers.map(({ source }) => source)
  }

  async #readEdits(): Promise<void> {
    try {
      const layers = compile(await rereadPolicies(this.setup), this.capabilities)
      const edited = fingerprint(layers) === fingerprint(this.#loaded) ? undefined : layers
      if (edited) this.owner.validate(edited)
      if (edited || this.#edited || this.problem) this.#enforce(edited)
    } catch (error) {
      this.problem = `The policy in force is unchanged, since an edit broke a file: ${ClawError.from(error).message}`
      this.owner.onChanged(this.problem)
    }
  }

  #enforce(edited: Layer[] | undefined): void {
    this.#edited = edited
    this.problem = undefined
    this.#policy = new Policy(this.versions.flat(), this.capabilities)
    this.owner.onChanged()
  }
}

const fingerprint = (layers: Layer[]) =>
  JSON.stringify(layers.map(({ rules, ...rest }) => [rest, rules.map(({ entry }) => entry)]))

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`
  } catch {
    return 'unreadable'
  }
}
