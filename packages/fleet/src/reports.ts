import { limits, printable, type ToolResult } from '@claw/core'
import { formatLabels } from './labels.js'
import type { Card } from './messages.js'

const CUT = '\n[Cut. The data has every bench.]'

const fit = (text: string, room = limits.outputCharacters) =>
  text.length <= room ? text : text.slice(0, room - CUT.length) + CUT

const noAnswerFrom = (missing: string[]) => `No answer from: ${missing.join(', ')}.`

function describe({ name, labels, devices, locked_by }: Card): string {
  const state = locked_by ? `locked by ${locked_by}` : 'free'
  const parts = [formatLabels(labels), `devices: ${devices.join(', ') || 'none'}`, state]
  return `${name}: ${parts.filter(Boolean).join('; ')}`
}

export function listBenches(cards: Card[], missing: string[]): ToolResult {
  const benches = cards.map(({ tools: _, ...card }) => card)
  const lines = cards.length > 0 ? cards.map(describe) : ['No bench answered.']
  if (missing.length === 0)
    return { success: true, output: fit(lines.join('\n')), data: { benches } }
  const output = fit([noAnswerFrom(missing), ...lines].join('\n'))
  return { success: true, output, data: { benches, missing } }
}

/** In a list, a name becomes `bench/name`, and an object gets a `bench`. So do a table's keys. */
function mergeData(results: [string, ToolResult][]): ToolResult['data'] {
  const data = new Map<string, unknown>()
  for (const [bench, result] of results) {
    const mark = (item: unknown) =>
      typeof item === 'object' ? { bench, ...item } : `${bench}/${item}`
    for (const [key, value] of Object.entries(result.data)) {
      const before = data.get(key)
      if (Array.isArray(value)) data.set(key, [before ?? [], value.map(mark)].flat())
      else if (typeof value !== 'object' || value === null) data.set(key, value)
      else {
        const marked = Object.entries(value).map(([name, member]) => [mark(name), member])
        data.set(key, { ...Object(before), ...Object.fromEntries(marked) })
      }
    }
  }
  return Object.fromEntries(data)
}

/** One result for a call that went to every bench. It fails if any failed or did not answer. */
export function combine(
  answers: Map<string, ToolResult>,
  missing: string[],
  doubt: string,
): ToolResult {
  const results = [...answers].sort(([a], [b]) => (a < b ? -1 : 1))
  const lines = results.flatMap(([bench, { output }]) => (output ? `${bench}: ${output}` : []))
  const output = fit(printable(lines.join('\n')))
  const data = { ...mergeData(results), ...(missing.length > 0 && { missing }) }
  const failures = results.flatMap(([bench, result]) =>
    result.success ? [] : { code: result.code, error: `${bench}: ${result.error}` },
  )
  if (missing.length > 0 || results.length === 0) {
    const cause = missing.length > 0 ? noAnswerFrom(missing) : 'No bench answered.'
    failures.unshift({ code: 'disconnected', error: `${cause} ${doubt}`.trim() })
  }
  if (!failures[0]) return { success: true, output, data }
  const error = fit(printable(failures.map((each) => each.error).join('\n')))
  return { success: false, output, error, code: failures[0].code, data }
}
