import type { ToolResult } from '@claw/core'
import { signal } from '@preact/signals'
import { request } from './socket.js'

type Args = Record<string, unknown>

export interface Question {
  title: string
  text: string
  /** What the write would change, if the tool can tell. */
  preview?: string
  action: string
  answer(yes: boolean): void
}

/** What the page is asking the person now. */
export const question = signal<Question | undefined>(undefined)
/** The latest failure of something that the person did. It stays until it is dismissed. */
export const complaint = signal<string | undefined>(undefined)

export function ask(asked: Omit<Question, 'answer'>): Promise<boolean> {
  // Replacing an open question could turn a yes to it into a yes to this one.
  if (question.value) return Promise.resolve(false)
  return new Promise((resolve) => {
    const answer = (yes: boolean) => {
      question.value = undefined
      resolve(yes)
    }
    question.value = { ...asked, answer }
  })
}

export const call = (tool: string, args: Args = {}, signal?: AbortSignal) =>
  request({ type: 'call', tool, args }, signal)

/** Calls a tool, and for a write shows what it will do and asks. Returns undefined after a no. */
export async function callAsking(
  tool: string,
  args: Args,
  signal?: AbortSignal,
): Promise<ToolResult | undefined> {
  const result = await call(tool, args, signal)
  if (result.success || result.code !== 'confirmation_required') return result
  const { summary = result.error, preview } = result.data as { summary?: string; preview?: string }
  const yes = await ask({ title: 'Write to hardware?', text: summary, preview, action: 'Write' })
  return yes ? call(tool, { ...args, confirm: true }, signal) : undefined
}

/** For a button: a failure is shown to the person. Returns the data of a call that succeeded. */
export async function act(tool: string, args: Args = {}) {
  const result = await callAsking(tool, args)
  if (result && !result.success) complaint.value = result.error
  return result?.success ? result.data : undefined
}
