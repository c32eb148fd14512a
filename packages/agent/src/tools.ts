import type { Claw, JsonSchema, ToolResult } from '@claw/core'
import { jsonSchema, type Tool, tool } from 'ai'
import pLimit from 'p-limit'
import { type Consent, callWithConsent } from './consent.js'

type Args = Record<string, unknown>

export interface ToolOptions extends Consent {
  /** Names the caller in the audit log. By default `agent`. */
  client?: string
  /** A call is about to run. */
  onCall?(tool: string, args: unknown): void
  onResult?(tool: string, args: unknown, result: ToolResult): void
}

const isTable = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The runtime checks the members, since it accepts more spellings than it advertises. */
function toInputSchema({ properties = {}, ...schema }: JsonSchema) {
  const { confirm: _, ...offered } = properties
  return jsonSchema<Args>({ ...schema, properties: offered } as Parameters<typeof jsonSchema>[0], {
    validate: (value) =>
      isTable(value)
        ? { success: true, value: value as Args }
        : { success: false, error: new Error('the arguments must be an object.') },
  })
}

const toText = (result: ToolResult): string =>
  result.success ? result.output : `${result.code}: ${result.error}\n${result.output}`.trimEnd()

/**
 * The tools that the bench lists now, for the AI SDK's `tools`. Without `approve` or `confirm`,
 * every write is denied. Their calls run one at a time, so make a set for each conversation.
 */
export function createTools(
  claw: Claw,
  { approve, confirm, client = 'agent', onCall, onResult }: ToolOptions = {},
): Record<string, Tool<Args, ToolResult>> {
  const inTurn = pLimit(1)

  async function run(name: string, args: Args, signal?: AbortSignal) {
    signal?.throwIfAborted()
    onCall?.(name, args)
    const result = await callWithConsent(claw, name, args, { approve, confirm, client, signal })
    onResult?.(name, args, result)
    return result
  }

  const entries = claw.tools().map(({ name, description, parameters }) => [
    name,
    tool<Args, ToolResult>({
      description,
      inputSchema: toInputSchema(parameters),
      execute(args, { abortSignal }) {
        // The SDK starts a step's calls together, and a read must not pass a write that awaits a yes.
        return inTurn(run, name, args, abortSignal)
      },
      toModelOutput: ({ output }) => ({
        type: output.success ? 'text' : 'error-text',
        value: toText(output),
      }),
    }),
  ])
  return Object.fromEntries(entries)
}
