import type { JsonSchema, ToolHints, ToolInfo } from '@claw/core'
import { type Listing, takesBackground } from './implementation.js'

const DEVICE: JsonSchema = { type: 'string', description: 'Needed if several fit' }
const BACKGROUND: JsonSchema = { type: 'boolean', description: 'Return a job at once' }
const CONFIRM: JsonSchema = { type: 'boolean', description: 'Required to write' }

/** It may say nothing of its effect if it is plain JavaScript, and then it writes. */
const needsNoConfirm = ({ tool, kind }: Listing) => tool.effect === 'read' || kind === 'service'

/** Devices can each bring a tool of the same name. What any of them does, the name does. */
const mergeHints = (tools: Listing['tool'][]): ToolHints => ({
  destructive: tools.some(({ effect, hints }) => hints?.destructive ?? effect !== 'read'),
  savesFiles: tools.some(({ hints }) => hints?.savesFiles),
  usesNetwork: tools.some(({ hints }) => hints?.usesNetwork),
})

/** How one name is listed. `routed` means that the call picks its device with `device`. */
export function advertise(name: string, implementations: Listing[], routed: boolean): ToolInfo {
  const tools = implementations.map(({ tool }) => tool)
  const schemas = implementations.map(({ validator }) => validator.json)
  const { $schema: _, required: __, ...first } = schemas[0] ?? {}
  const properties: Record<string, JsonSchema> = {}
  for (const schema of schemas) {
    for (const [key, property] of Object.entries(schema.properties ?? {}))
      properties[key] ??= property
  }
  const required = (schemas[0]?.required ?? []).filter((key) =>
    implementations.every(({ validator }) => validator.declares(key)),
  )
  if (implementations.every(takesBackground)) properties.background = BACKGROUND
  if (routed) properties.device ??= DEVICE
  if (!implementations.every(needsNoConfirm)) properties.confirm ??= CONFIRM
  return {
    name,
    description: implementations[0]?.tool.description ?? '',
    parameters: {
      ...first,
      type: 'object',
      properties,
      ...(required.length > 0 ? { required } : {}),
    },
    canWrite: tools.some(({ effect }) => effect !== 'read'),
    ...(tools.some(({ hints }) => hints) && { hints: mergeHints(tools) }),
  }
}
