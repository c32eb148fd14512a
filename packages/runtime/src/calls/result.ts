import { ClawError, limits, printable, type ToolResult } from '@claw/core'
import { locateError } from '../plugins/error-location.js'
import { isTable } from '../validator.js'

export type Failure = Extract<ToolResult, { success: false }>

/** Names the device in front of an error, once. */
export function onDevice(device: { name: string } | undefined, thrown: unknown): ClawError {
  const error = locateError(thrown)
  if (!device || error.message.startsWith(`${device.name}:`)) return error
  return new ClawError(error.code, `${device.name}: ${error.message}`, error.data)
}

export function failure(thrown: unknown, output = ''): Failure {
  const { code, message, data } = locateError(thrown)
  return { success: false, output, error: message, code, data: { ...data } }
}

/** A plugin in plain JavaScript may leave members out. Only an explicit success is one. */
export function toResult(returned: unknown): ToolResult {
  if (!isTable(returned) || typeof returned.success !== 'boolean') {
    return failure(new Error('the tool returned no result. It must return { success, output }.'))
  }
  const output = String(returned.output ?? '')
  const data = isTable(returned.data) ? returned.data : {}
  if (returned.success) return { success: true, output, data }
  const { code, error } = returned
  return { ...failure({ code, message: error ?? (output || 'the tool failed.') }, output), data }
}

export function withNotices(result: ToolResult, notices: string[]): ToolResult {
  if (notices.length === 0) return result
  const notes = notices.map((notice) => `Note: ${printable(notice)}`).join('\n')
  const body = shorten(result.output, limits.outputCharacters - notes.length - 1)
  return {
    ...result,
    output: [body, notes].filter(Boolean).join('\n'),
    data: { ...result.data, notices },
  }
}

const REFUSALS = ['denied', 'busy', 'confirmation_required']

/** For a call that would have turned an output off. */
export const withStopHint = (result: ToolResult): ToolResult =>
  result.success || !REFUSALS.includes(result.code)
    ? result
    : {
        ...result,
        error: `${result.error} To make it safe, call device_stop, which is never refused.`,
      }

const CUT = '\n[Cut at the limit of 16,000 characters. Ask for less at a time.]'

export const shorten = (text: string, max = limits.outputCharacters): string =>
  text.length <= max ? text : text.slice(0, Math.max(max - CUT.length, 0)) + CUT
