import { ClawError, type ToolResult } from '@claw/core'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { META } from './wire.js'

/**
 * What a result has as structured content, beside its text: nothing (`text`), its `data`, or its
 * `data` and a copy of its output (`both`).
 */
export type ResultForm = 'text' | 'data' | 'both'

/** By `clientInfo.name`. `npm run test:hosts` checks all but OpenClaw against the host itself. */
const FORM_OF_HOST = new Map<string, ResultForm>([
  // These drop the text if there is structured content.
  ['claude-code', 'text'],
  ['codex-mcp-client', 'text'],
  // These show the model both, which would say everything twice. Gemini CLI does so for a failure.
  ['gemini-cli-mcp-client', 'text'],
  ['openclaw-bundle-mcp', 'text'],
])

/** An unknown host may show its model either part, so each must be enough. */
export const formFor = (host = ''): ResultForm => FORM_OF_HOST.get(host) ?? 'both'

export function toMcpResult(result: ToolResult, form: ResultForm): CallToolResult {
  const { success, output } = result
  const text = success ? output : `${result.code}: ${result.error}${output && `\n${output}`}`
  const data = toPlainJson(result.data)
  const fields = success ? data : { ...data, code: result.code, error: result.error }
  // A plugin's tool may return data and no output. The data is then all there is to show.
  const isStructured = Object.keys(fields).length > 0 && (form !== 'text' || !text)
  return {
    content: [{ type: 'text', text }],
    ...(!success && { isError: true }),
    ...(isStructured && {
      structuredContent: form === 'both' ? withOutput(fields, output) : fields,
    }),
  }
}

/** The output comes first, since a host that cuts a long result keeps its start. */
function withOutput(fields: ToolResult['data'], output: string): ToolResult['data'] {
  if (!output) return fields
  return { ['output' in fields ? 'claw_output' : 'output']: output, ...fields }
}

/** For joined clients, which rebuild the result exactly. */
export function toJoinedResult(result: ToolResult): CallToolResult {
  const sent = toMcpResult(result, 'data')
  if (result.success) return sent
  return { ...sent, _meta: { [META]: { ...result, data: toPlainJson(result.data) } } }
}

export function fromJoinedResult({ content, structuredContent, isError, _meta }: CallToolResult) {
  if (isError) return _meta?.[META] as ToolResult
  const output = content[0]?.type === 'text' ? content[0].text : ''
  return { success: true, output, data: structuredContent ?? {} } as ToolResult
}

export function toFailure(thrown: unknown): ToolResult {
  const { code, message, data = {} } = ClawError.from(thrown)
  return { success: false, output: '', error: message, code, data }
}

/** A plugin's data may be anything. The call has happened, so its text must still arrive. */
function toPlainJson(data: ToolResult['data']): ToolResult['data'] {
  try {
    return JSON.parse(JSON.stringify({ ...data }))
  } catch {
    return {}
  }
}
