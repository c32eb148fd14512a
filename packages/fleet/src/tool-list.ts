import { isDeepStrictEqual } from 'node:util'
import type { JsonSchema, ToolInfo } from '@claw/core'

export const BENCH_LIST: ToolInfo = {
  name: 'bench_list',
  description:
    'List the benches, with their labels, devices and locks. Call this first: every other tool needs the name of one as "bench".',
  parameters: { type: 'object', properties: {} },
  canWrite: false,
}

const BENCH: JsonSchema = { type: 'string', description: 'From bench_list' }
const BENCH_TO_STOP: JsonSchema = { type: 'string', description: 'Default: every bench' }

/** Accepts what either does. Each bench still checks the arguments by its own schema. */
function widen(first: JsonSchema, second: JsonSchema): JsonSchema {
  const merged: JsonSchema = {}
  for (const [key, value] of Object.entries(first)) {
    if (key === 'description' || isDeepStrictEqual(value, second[key])) merged[key] = value
  }
  if (first.enum && second.enum) merged.enum = [...new Set([...first.enum, ...second.enum])]
  if (first.items && second.items) merged.items = widen(first.items, second.items)
  if (first.required) merged.required = first.required.filter((n) => second.required?.includes(n))
  if (first.properties && second.properties) {
    const properties = new Map(Object.entries(first.properties))
    for (const [name, schema] of Object.entries(second.properties)) {
      properties.set(name, widen(properties.get(name) ?? schema, schema))
    }
    merged.properties = Object.fromEntries(properties)
  }
  return merged
}

/** A host decides from these what to ask its user, so the more careful claim wins. */
function mergeHints(first: ToolInfo, second: ToolInfo): ToolInfo['hints'] {
  if (first.canWrite === second.canWrite && isDeepStrictEqual(first.hints, second.hints)) {
    return first.hints
  }
  const both = [first, second]
  return {
    destructive: both.some(({ hints, canWrite }) => hints?.destructive ?? canWrite),
    savesFiles: both.some(({ hints }) => hints?.savesFiles),
    usesNetwork: both.some(({ hints }) => hints?.usesNetwork),
  }
}

function withBench(tool: ToolInfo): ToolInfo {
  const bench = tool.name === 'device_stop' ? BENCH_TO_STOP : BENCH
  const properties = { ...tool.parameters.properties, bench }
  return { ...tool, parameters: { ...tool.parameters, properties } }
}

/** Every bench's tools, each listed once. The list only grows. */
export class ToolList {
  readonly #tools = new Map<string, ToolInfo>()

  get all(): ToolInfo[] {
    return [BENCH_LIST, ...[...this.#tools.values()].map(withBench)]
  }

  /** Returns true if the list has changed. */
  add(tools: ToolInfo[]): boolean {
    let hasChanged = false
    for (const tool of tools) {
      // Its own `bench` could not be told from the fleet's. It still works with `--bench`.
      if (tool.name === BENCH_LIST.name || tool.parameters.properties?.bench) continue
      const known = this.#tools.get(tool.name)
      const hints = known && mergeHints(known, tool)
      const merged = known && {
        ...known,
        parameters: widen(known.parameters, tool.parameters),
        canWrite: known.canWrite || tool.canWrite,
        ...(hints && { hints }),
      }
      hasChanged ||= !known || !isDeepStrictEqual(merged, known)
      this.#tools.set(tool.name, merged ?? tool)
    }
    return hasChanged
  }
}
