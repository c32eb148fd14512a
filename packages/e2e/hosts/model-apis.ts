/** The model's next move: a call of one of claw's tools, or with none, the word "Done". */
export interface Move {
  id: string
  tool: string
  args: object
}

/** As much of a provider's streaming API as its host needs. */
export interface ModelApi {
  /** The text that the model has been sent for each of its calls. */
  results(request): string[]
  /** The events of the reply. One with a `type` is also named by it. */
  reply(move?: Move): object[]
}

const toText = (content): string =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('\n')

export const anthropicMessages: ModelApi = {
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => toText(content)),
  reply(move) {
    const usage = { input_tokens: 1, output_tokens: 1 }
    const message = {
      id: crypto.randomUUID(),
      type: 'message',
      role: 'assistant',
      content: [],
      usage,
    }
    const [content_block, delta] = move
      ? [
          { type: 'tool_use', id: move.id, name: `mcp__claw__${move.tool}`, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(move.args) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done' },
        ]
    return [
      { type: 'message_start', message: { ...message, model: 'scripted' } },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: move ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ]
  },
}

export const openAiResponses: ModelApi = {
  results: ({ input }) =>
    input.filter(({ type }) => type === 'function_call_output').map(({ output }) => toText(output)),
  reply(move) {
    const response = { id: crypto.randomUUID() }
    const item = move
      ? {
          type: 'function_call',
          call_id: move.id,
          namespace: 'mcp__claw',
          name: move.tool,
          arguments: JSON.stringify(move.args),
        }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done' }] }
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response },
    ]
  },
}

export const openAiChat: ModelApi = {
  results: ({ messages }) =>
    messages.filter(({ role }) => role === 'tool').map(({ content }) => toText(content)),
  reply(move) {
    if (!move)
      return [{ choices: [{ index: 0, delta: { content: 'Done' }, finish_reason: 'stop' }] }]
    const called = { name: `claw_${move.tool}`, arguments: JSON.stringify(move.args) }
    const tool_calls = [{ index: 0, id: move.id, type: 'function', function: called }]
    return [{ choices: [{ index: 0, delta: { tool_calls }, finish_reason: 'tool_calls' }] }]
  },
}

export const geminiContent: ModelApi = {
  results: ({ contents }) =>
    contents
      .flatMap(({ parts }) => parts)
      .filter(({ functionResponse }) => functionResponse)
      .map(({ functionResponse }) => Object.values(functionResponse.response).join('\n')),
  reply(move) {
    const part = move
      ? { functionCall: { id: move.id, name: `mcp_claw_${move.tool}`, args: move.args } }
      : { text: 'Done' }
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }]
  },
}
