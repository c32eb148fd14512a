import { type Bench, ClawError, type Host, type Plugin } from '@claw/core'
import { builtInPlugins } from '@claw/tools'
import { toPlannedCall } from '../calls/admission.js'
import type { Dispatcher } from '../calls/dispatcher.js'
import type { Stopper } from '../calls/stopper.js'
import type { Setup } from '../config/setup.js'
import { checkTable } from '../config/toml-file.js'
import { endsWithin, withDeadline } from '../deadline.js'
import type { DeviceChoice } from '../devices/device-choice.js'
import type { Events } from '../events.js'
import type { PolicyFiles } from '../policy/policy-files.js'
import type { ToolRegistry } from '../tools/tool-registry.js'
import { Validator } from '../validator.js'
import type { Hooks } from './hooks.js'
import type { PluginEntry } from './plugin-entry.js'

const START_DEADLINE_MS = 8000
const END_MS = 300

interface Parts {
  readonly setup: Setup
  readonly bench: Bench
  readonly dispatcher: Dispatcher
  readonly stopper: Stopper
  readonly choice: DeviceChoice
  readonly tools: ToolRegistry
  readonly policies: PolicyFiles
  readonly hooks: Hooks
  readonly events: Events
}

/** Runs the plugins that have a `start`, for the life of the bench. */
export class PluginRunner {
  readonly #endings: (() => unknown)[] = []

  constructor(private readonly parts: Parts) {}

  /** A built-in plugin that cannot start fails the boot. Any other fails only itself. */
  async start(entries: readonly PluginEntry[]): Promise<void> {
    const { config, source, only } = this.parts.setup
    for (const plugin of builtInPlugins) {
      // Its options are the config's top-level key of its name, which is about the config's devices.
      const table = Object.fromEntries(
        Object.entries(config).filter(([key]) => key === plugin.name && !only),
      )
      const options =
        plugin.options && (await checkTable(new Validator(plugin.options), table, { source }))
      await this.#start(plugin, options, (work) => work())
    }
    for (const entry of entries) {
      const plugin = entry.usable
      if (!plugin?.start) continue
      await this.#start(plugin, entry.context.options, (work) =>
        withDeadline(work, START_DEADLINE_MS, 'starting it'),
      ).catch((error) => entry.fail(error))
    }
  }

  /** A plugin that fails or hangs here holds up no other, and not the exit. */
  async end(): Promise<void> {
    const endings = this.#endings.splice(0)
    if (endings.length > 0)
      await endsWithin(Promise.allSettled(endings.map(async (end) => end())), END_MS)
  }

  async #start(plugin: Plugin, options: unknown, bound: (work: () => unknown) => unknown) {
    const removals: (() => void)[] = []
    try {
      const ending = await bound(() => plugin.start?.(this.#hostFor(plugin, options, removals)))
      if (typeof ending === 'function') this.#endings.push(() => ending())
    } catch (error) {
      for (const remove of removals) remove()
      throw error
    }
  }

  #hostFor({ name }: Plugin, options: unknown, removals: (() => void)[]): Host {
    const { setup, bench, dispatcher, stopper, choice, tools, policies, hooks, events } = this.parts
    const adder =
      <T>(set: Set<T>) =>
      (hook: T) => {
        const remove = () => void set.delete(hook)
        set.add(hook)
        removals.push(remove)
        return remove
      }
    const caller = { id: `plugin ${name}` }
    const origin = { client: name, caller, plugin: name }
    return {
      longLived: !setup.oneShot,
      served: setup.served === true && !setup.oneShot,
      options,
      home: setup.dataHome,
      bench,
      call: (tool, args, { urgent, ...given } = {}) =>
        dispatcher.call(tool, args, { ...given, client: name, caller }, { plugin: name, urgent }),
      plan: async (tool, args = {}) => toPlannedCall(await dispatcher.plan(tool, args), { origin }),
      async checkWritable(wanted) {
        await policies.refresh()
        const device = choice.named(wanted)
        policies.policy.checkAnyTool(tools.namesFor(device), device)
      },
      async stop({ devices, reason, latch }) {
        const named = devices?.map((device) => choice.named(device))
        const { failures } = await stopper.stop({ devices: named, reason, latch })
        const [first] = failures
        if (first)
          throw new ClawError(first.code, failures.map(({ message }) => message).join('\n'))
      },
      events: (filter) => events.read(filter),
      emit: (type, details) => events.emit(type, { ...details }),
      notify: (device, message) => choice.named(device).notify(message),
      addTool: (tool) => tools.addService({ ...tool, yields: true }, options),
      admit: adder(hooks.admit),
      guard: adder(hooks.guard),
      onApproval: adder(hooks.approval),
      onBackground: adder(hooks.background),
      report: adder(hooks.report),
      addStatus: adder(hooks.status),
    }
  }
}
