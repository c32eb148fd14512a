const TRACE_POINTS = 32
const BARS = '▁▂▃▄▅▆▇█'

const rounded = (value: number) => Number(value.toPrecision(6))

/** One value's history, in the same few bytes however long it runs. */
export class Statistics {
  #count = 0
  #min = Number.POSITIVE_INFINITY
  #max = Number.NEGATIVE_INFINITY
  #mean = 0
  #last = 0
  /** Each point is the mean of `#span` samples. When it is full, neighbours merge. */
  #trace: number[] = []
  #span = 1

  add(value: number): void {
    if (this.#count === TRACE_POINTS * this.#span) {
      const old = this.#trace
      this.#trace = old.flatMap((point, at) => (at % 2 ? (point + (old[at - 1] ?? 0)) / 2 : []))
      this.#span *= 2
    }
    const inPoint = this.#count % this.#span
    const point = inPoint === 0 ? 0 : (this.#trace.pop() ?? 0)
    this.#trace.push(point + (value - point) / (inPoint + 1))
    this.#count++
    this.#mean += (value - this.#mean) / this.#count
    this.#min = Math.min(this.#min, value)
    this.#max = Math.max(this.#max, value)
    this.#last = value
  }

  summary() {
    return {
      count: this.#count,
      min: this.#min,
      max: this.#max,
      mean: this.#mean,
      last: this.#last,
      trace: this.#trace.map(rounded),
    }
  }

  describe(): string {
    const [last, min, max, mean] = [this.#last, this.#min, this.#max, this.#mean].map(rounded)
    if (min === max) return `always ${last}`
    const height = (point: number) => (point - this.#min) / (this.#max - this.#min)
    const bars = this.#trace.map((point) => BARS[Math.round(height(point) * (BARS.length - 1))])
    return `last ${last}, min ${min}, max ${max}, mean ${mean} ${bars.join('')}`
  }
}
