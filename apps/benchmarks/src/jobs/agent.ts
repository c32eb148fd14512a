import { connectHost } from '../host.js'
import { CLAW, type Place } from '../place.js'

export interface Spent {
  calls: number
  /** Of each call's name and arguments, and of the text of its result. */
  characters: number
}

/** Makes one call, and returns the text that a model would be shown. A failure throws. */
export type Call = (tool: string, args?: Record<string, unknown>) => Promise<string>

/** Runs a script against a fresh `claw mcp`, and counts what a model would write and read. */
export async function spend(place: Place, script: (call: Call) => Promise<void>): Promise<Spent> {
  const { client } = await connectHost([CLAW, 'mcp', '--results', 'text'], place)
  const spent = { calls: 0, characters: 0 }
  await script(async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args })
    const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('')
    if (isError) throw new Error(`${name}: ${text}`)
    spent.calls++
    spent.characters += name.length + JSON.stringify(args).length + text.length
    return text
  }).finally(() => client.close())
  return spent
}
