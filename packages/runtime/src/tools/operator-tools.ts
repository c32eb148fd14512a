import { arg, defineTool, printable, type Tool } from '@claw/core'
import { Call } from '../calls/call.js'
import type { Roster } from '../calls/roster.js'
import type { Clients } from '../clients.js'
import type { DeviceChoice } from '../devices/device-choice.js'
import type { DeviceRegistry } from '../devices/device-registry.js'
import type { Latches } from '../devices/latches.js'
import type { Hooks } from '../plugins/hooks.js'
import type { PolicyFiles } from '../policy/policy-files.js'
import { isOperatorTool } from './implementation.js'

interface Parts {
  readonly registry: DeviceRegistry
  readonly choice: DeviceChoice
  readonly latches: Latches
  readonly policies: PolicyFiles
  readonly roster: Roster
  readonly clients: Clients
  readonly hooks: Hooks
  survey(): { devices: { name: string }[] }
}

const service = { effect: 'read', device: false } as const

const describeItem = (item: unknown): string =>
  Object.entries(Object(item))
    .filter(([, value]) => value != null && value !== false)
    .map(([key, value]) => `${key}=${typeof value === 'object' ? JSON.stringify(value) : value}`)
    .join(' ')

function snapshot(parts: Parts): Record<string, unknown> {
  const { roster, clients, latches, registry, hooks, policies } = parts
  const calls = roster.all
    .filter((work) => work instanceof Call)
    .filter(({ record, terms }) => !terms.quiet && !isOperatorTool(record.head.tool))
    .map(({ record: { head, startMs }, devices, waitingFor }) => ({
      id: head.id,
      client: head.client,
      user: head.user,
      tool: head.tool,
      devices: [...devices].map(({ name }) => name),
      waiting_for: waitingFor?.name,
      running_ms: Date.now() - startMs,
    }))
  const held = registry.all
    .map(({ name, outputs }) => [name, outputs.states] as const)
    .filter(([, states]) => Object.keys(states).length > 0)
  return Object.assign(
    {
      clients: clients.connected,
      calls,
      latches: latches.all,
      held_outputs: Object.fromEntries(held),
      ...(policies.problem && { policy: [{ problem: policies.problem }] }),
    },
    ...[...hooks.report].map((describe) => describe()),
  )
}

/** What only an operator may do. These are never listed, and no model reaches them. */
export const createOperatorTools = (parts: Parts): Tool[] => [
  defineTool({
    ...service,
    name: 'operator/who',
    description: 'Show the clients, running calls, latches, and what plugins add.',
    parameters: arg.object({}),
    async execute() {
      await parts.policies.refresh()
      const data = snapshot(parts)
      const sections = Object.entries(data).flatMap(([title, items]) =>
        Array.isArray(items) && items.length > 0
          ? [`${title}:`, ...items.map((item) => `  ${describeItem(item)}`)]
          : [],
      )
      return { success: true, output: printable(sections.join('\n')) || 'Nobody is here.', data }
    },
  }),

  defineTool({
    ...service,
    name: 'operator/devices',
    description: "List each device's state, pins, chips, limits and tools. Opens none.",
    parameters: arg.object({}),
    async execute() {
      const data = parts.survey()
      return { success: true, output: data.devices.map(({ name }) => name).join(', '), data }
    },
  }),

  defineTool({
    ...service,
    name: 'operator/resume',
    description: 'End the latch of one device, or of all.',
    parameters: arg.object({ device: arg.string().optional().orEmpty() }),
    async execute(args) {
      const { latches, registry, choice } = parts
      const device = args.device === undefined ? undefined : choice.named(args.device)
      const latched = registry.all.filter((each) => latches.on(each))
      const resumed = latched.filter((each) => each === (device ?? each)).map(({ name }) => name)
      const others = registry.all.filter((each) => each !== device).map(({ name }) => name)
      const before = latches.all.length
      latches.clear(device?.name, others)
      const none = before > 0 && !device ? 'Resumed.' : 'Nothing was latched.'
      const output = resumed.length > 0 ? `Resumed: ${resumed.join(', ')}` : none
      return { success: true, output, data: { resumed } }
    },
  }),

  defineTool({
    ...service,
    name: 'operator/reload',
    description: 'Reload the policy files, including edits that loosen them.',
    parameters: arg.object({}),
    async execute() {
      const files = await parts.policies.reload()
      return {
        success: true,
        output: `The policy is now that of ${files.join(' and ')}.`,
        data: { files },
      }
    },
  }),
]
