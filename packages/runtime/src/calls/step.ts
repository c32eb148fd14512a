import { type PlannedStep, printable, toHex } from '@claw/core'
import type { Device } from '../devices/device.js'
import type { Subject } from '../policy/policy.js'
import type { PolicyReach } from '../policy/reach.js'
import type { Implementation } from '../tools/implementation.js'

/** One tool call, checked as far as it can be without I/O. */
export interface Step extends Subject {
  readonly device?: Device
  readonly implementation: Implementation
  /** As the caller wrote them. */
  readonly given: object
  readonly args: unknown
  /** It needs `confirm`, unless policy counts it as a read. */
  readonly writes: boolean
  readonly reach: PolicyReach
  readonly summary?: string
  /** The files that it will read. */
  readonly files?: readonly string[]
  readonly makesSafe?: boolean
}

/** A tool call, or a delay in milliseconds. */
export type BatchStep = Step | number

/** What one call will do. */
export interface Plan {
  readonly tool: string
  readonly given: object
  /** The tool calls that will run. Only a batch has more than one. */
  readonly steps: readonly Step[]
  readonly batch?: { steps: readonly BatchStep[]; finally: readonly BatchStep[] }
}

/** What the caller and the person have agreed to. */
export interface Consent {
  readonly confirmed: boolean
  readonly approved: boolean
  /** The SHA-256 of each file as the person was shown it, by its path as given. */
  readonly hashes?: ReadonlyMap<string, string>
}

export const devicesOf = ({ steps }: Plan): Set<Device> =>
  new Set(steps.map(({ device }) => device).filter((device) => device !== undefined))

/** A shared tool with a device has no other way to it. A Peripheral's own tool has. */
export const onlySendsCommands = ({
  device,
  implementation,
}: Pick<Step, 'device' | 'implementation'>) =>
  device !== undefined && implementation.kind === 'shared' && !implementation.tool.disconnects

export const toPlannedStep = ({ implementation: { tool }, device, reach }: Step): PlannedStep => ({
  tool: tool.name,
  device: device?.name,
  passive: tool.passive === true,
  keepsReadingsTrue: tool.keepsReadingsTrue,
  writes: reach.writes,
  capability: reach.capability,
  targets: reach.targets,
})

function readable(this: Record<string, unknown>, key: string, value: unknown) {
  const original = this[key]
  if (original instanceof Uint8Array) return toHex(original)
  return typeof value === 'bigint' ? String(value) : value
}

/** The device and the exact bytes or level, for the person who is asked. */
function describeStep(step: BatchStep, fileTexts?: ReadonlyMap<string, string>): string {
  if (typeof step === 'number') return `wait ${step} ms`
  const { tools, device, summary, args, files = [] } = step
  const contents = files.flatMap((path) => fileTexts?.get(path) ?? []).map((text) => ` (${text})`)
  const what = (summary ?? JSON.stringify(args, readable)) + contents.join('')
  // On one line, so that no argument can pass for another part of the question.
  return `${tools[0]}${device ? ` on ${device.name}` : ''}: ${printable(what).replaceAll('\n', ' ')}`
}

export const describePlan = ({ steps, batch }: Plan, fileTexts?: ReadonlyMap<string, string>) =>
  [
    ...(batch?.steps ?? steps).map((step) => describeStep(step, fileTexts)),
    ...(batch?.finally ?? []).map((step) => `finally ${describeStep(step, fileTexts)}`),
  ].join('\n')
