import 'uplot/dist/uPlot.min.css'
import { useEffect, useRef } from 'preact/hooks'
import uPlot from 'uplot'
import type { Point, Threshold } from '../../src/bench-state.js'
import { describeValue, formatClock, formatValue } from '../format.js'
import { colour, theme } from '../session/theme.js'

const HEIGHT = 180
const FONT = 'Inter Variable, system-ui, sans-serif'

export interface ChartProps {
  name: string
  points: Point[]
  thresholds: Threshold[]
  /** Is called with the index of the point under the pointer, or with -1. */
  onHover(index: number): void
}

function drawThresholds(chart: uPlot, thresholds: Threshold[], unit: string): void {
  const { ctx, bbox } = chart
  const scale = uPlot.pxRatio
  ctx.save()
  ctx.strokeStyle = ctx.fillStyle = colour('bad')
  ctx.lineWidth = scale
  ctx.setLineDash([5 * scale, 4 * scale])
  ctx.font = `500 ${11 * scale}px ${FONT}`
  ctx.textAlign = 'left'
  ctx.textBaseline = 'bottom'
  for (const { level, label } of thresholds) {
    const y = Math.round(chart.valToPos(level, 'y', true))
    ctx.beginPath()
    ctx.moveTo(bbox.left, y)
    ctx.lineTo(bbox.left + bbox.width, y)
    ctx.stroke()
    ctx.fillText(`${label} ${unit}`, bbox.left + 6 * scale, y - 3 * scale)
  }
  ctx.restore()
}

/** A range that holds the values and the thresholds, with room around them. */
function rangeOf(levels: number[]): uPlot.Range.MinMax {
  const [low, high] = levels.length > 0 ? [Math.min(...levels), Math.max(...levels)] : [0, 1]
  const margin = (high - low) * 0.15 || Math.abs(high) * 0.02 || 0.5
  return [low - margin, high + margin]
}

function optionsFor({ name, thresholds, onHover }: ChartProps): uPlot.Options {
  const axis: uPlot.Axis = {
    stroke: colour('muted'),
    font: `11px ${FONT}`,
    grid: { stroke: colour('line'), width: 1 },
    ticks: { show: false },
  }
  const levels = thresholds.map(({ level }) => level)
  return {
    width: 0,
    height: HEIGHT,
    ms: 1,
    padding: [10, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - 10_000), last] },
      y: { range: (_, low, high) => rangeOf([low, high, ...levels].filter(Number.isFinite)) },
    },
    axes: [
      { ...axis, size: 26, space: 90, values: (_, times) => times.map(formatClock) },
      { ...axis, size: 62, values: (_, values) => values.map(formatValue) },
    ],
    series: [
      {},
      { stroke: colour('accent'), width: 2, points: { size: 4, fill: colour('accent') } },
    ],
    hooks: {
      draw: [(chart) => drawThresholds(chart, thresholds, describeValue(name).unit)],
      setCursor: [({ cursor }) => onHover(cursor.idx ?? -1)],
    },
  }
}

export function Chart(props: ChartProps) {
  const { name, points, thresholds } = props
  const box = useRef<HTMLDivElement>(null)
  const chart = useRef<uPlot | undefined>(undefined)
  const data = (): uPlot.AlignedData => [
    points.map(([time]) => time),
    points.map(([, values]) => values[name] ?? null),
  ]

  useEffect(() => {
    if (!box.current) return undefined
    const options = { ...optionsFor(props), width: box.current.offsetWidth }
    const made = new uPlot(options, data(), box.current)
    const observer = new ResizeObserver(() =>
      made.setSize({ width: box.current?.offsetWidth ?? 0, height: HEIGHT }),
    )
    observer.observe(box.current)
    chart.current = made
    return () => {
      observer.disconnect()
      made.destroy()
    }
  }, [theme.value, JSON.stringify(thresholds)])
  useEffect(() => chart.current?.setData(data()), [points])

  const about = [`A plot of ${describeValue(name).label}`, ...thresholds.map(({ label }) => label)]
  return <div ref={box} role="img" aria-label={about.join('. ')} />
}
