import { formatCsvRow, printable } from '@claw/core'
import { paint } from './output.js'
import { formatTable } from './table.js'

export type Values = Record<string, unknown>

const BARS = '▁▂▃▄▅▆▇█'
const LONGEST_PLOT = 60
/** So that the plot stays in place while a value gains and loses digits. */
const VALUE_COLUMNS = 9
/** What the name, the value and the range take of a line. */
const TEXT_COLUMNS = 52

/** Returns each reading's CSV row. The first also has the header, which fixes the columns. */
export function createCsv(): (time: Date, values: Values) => string {
  let names: string[] | undefined
  return (time, values) => {
    const header = names ? [] : [['time', ...Object.keys(values)]]
    names ??= Object.keys(values)
    const row = [time.toISOString(), ...names.map((name) => values[name])]
    return [...header, row].map(formatCsvRow).join('\n')
  }
}

function plot(points: number[]): string[] {
  const [low, high] = [Math.min(...points), Math.max(...points)]
  const height = (point: number) => (high === low ? 0.4 : (point - low) / (high - low))
  const bars = points.map((point) => BARS[Math.round(height(point) * (BARS.length - 1))])
  return [paint('cyan', bars.join('')), paint('dim', `${low} to ${high}`)]
}

/** Returns each reading's screen: a line for each value, with a plot of its recent past. */
export function createPlot(): (values: Values, columns: number) => string {
  const history = new Map<string, number[]>()
  return (values, columns) => {
    const length = Math.max(8, Math.min(LONGEST_PLOT, columns - TEXT_COLUMNS))
    const rows = Object.entries(values).map(([name, value]) => {
      const cells = [printable(name), paint('bold', printable(String(value)).padEnd(VALUE_COLUMNS))]
      if (typeof value !== 'number' || !Number.isFinite(value)) return [...cells, '', '']
      const points = [...(history.get(name) ?? []), value].slice(-length)
      history.set(name, points)
      return [...cells, ...plot(points)]
    })
    return formatTable(rows)
  }
}
