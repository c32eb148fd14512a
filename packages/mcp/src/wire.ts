import { printable, type ToolInfo } from '@claw/core'
import type { ElicitRequestFormParams, Tool, ToolAnnotations } from '@modelcontextprotocol/server'
import manifest from '../package.json' with { type: 'json' }

/** How claw names itself, as a server and as a client. */
export const IMPLEMENTATION = { name: 'claw', version: manifest.version }

/** The key in `_meta` of what MCP has no field for. Only joined clients get it. */
export const META = 'claw/join'

const LONGEST_NAME = 48

/** A name that a client chose for itself, made fit for the log. */
export const cleanName = (name: string): string =>
  printable(String(name).slice(0, LONGEST_NAME)).replace(/\s+/g, '-')

/** The SDK refuses `arguments: null` as malformed. In claw, null means absent. */
export function dropNullArguments<Message>(message: Message): Message {
  const { params } = Object(message) as { params?: { arguments?: unknown } }
  if (params?.arguments === null) params.arguments = undefined
  return message
}

function annotate({ canWrite, hints = {} }: ToolInfo): ToolAnnotations {
  const { destructive = canWrite, savesFiles, usesNetwork = false } = hints
  return {
    readOnlyHint: !(canWrite || destructive || savesFiles),
    destructiveHint: destructive,
    openWorldHint: usesNetwork,
  }
}

export const toMcpTool = (tool: ToolInfo): Tool => ({
  name: tool.name,
  description: tool.description,
  inputSchema: tool.parameters as Tool['inputSchema'],
  annotations: annotate(tool),
})

/** For joined clients. Those of every release read `canWrite` from `readOnlyHint`. */
export const toJoinedTool = (tool: ToolInfo): Tool => ({
  ...toMcpTool(tool),
  annotations: { ...annotate(tool), readOnlyHint: !tool.canWrite },
  ...(tool.hints && { _meta: { [META]: { hints: tool.hints } } }),
})

export const fromJoinedTool = (tool: Tool): ToolInfo => ({
  name: tool.name,
  description: tool.description ?? '',
  parameters: tool.inputSchema as ToolInfo['parameters'],
  canWrite: !tool.annotations?.readOnlyHint,
  ...(tool._meta?.[META] as Pick<ToolInfo, 'hints'> | undefined),
})

/** The form has a field to fill in, so that a host that accepts forms unread gives no yes. */
export const toForm = (question: string): ElicitRequestFormParams => ({
  mode: 'form',
  message: question,
  requestedSchema: {
    type: 'object',
    properties: { approve: { type: 'boolean', title: 'Allow this one call' } },
    required: ['approve'],
  },
})

export function isYes(reply: unknown): boolean {
  const { action, content } = Object(reply) as { action?: string; content?: { approve?: unknown } }
  return action === 'accept' && content?.approve === true
}
