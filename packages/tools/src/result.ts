import { ClawError, type ToolResult } from '@claw/core'

export const ok = (output: string, data: Record<string, unknown>): ToolResult => ({
  success: true,
  output,
  data,
})

export function failed(thrown: unknown): ToolResult {
  const { code, message, data } = ClawError.from(thrown)
  return { success: false, output: '', error: message, code, data: { ...data } }
}
