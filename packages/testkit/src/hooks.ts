import type { Host, Tool } from '@claw/core'

type Hook<Name extends keyof Host> = Host[Name] extends (hook: infer Given) => unknown
  ? Given
  : never

const adder =
  <T>(hooks: Set<T>) =>
  (hook: T) => {
    hooks.add(hook)
    return () => void hooks.delete(hook)
  }

/** What a plugin's `start` has registered with its Host. */
export class Hooks {
  readonly tools: Tool[] = []
  readonly admits = new Set<Hook<'admit'>>()
  readonly guards = new Set<Hook<'guard'>>()
  readonly approvers = new Set<Hook<'onApproval'>>()
  readonly starters = new Set<Hook<'onBackground'>>()
  readonly reporters = new Set<Hook<'report'>>()

  /** The methods of a Host that register them. */
  readonly methods = {
    addTool: (tool: Tool) => void this.tools.push({ ...tool, device: false }),
    admit: adder(this.admits),
    guard: adder(this.guards),
    onApproval: adder(this.approvers),
    onBackground: adder(this.starters),
    report: adder(this.reporters),
    addStatus: adder(new Set<Hook<'addStatus'>>()),
  }
}
