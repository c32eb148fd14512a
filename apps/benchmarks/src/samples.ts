export function percentile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b)
  return sorted[Math.ceil(share * sorted.length) - 1] ?? Number.NaN
}

export const median = (samples: number[]) => percentile(samples, 0.5)

export async function timeMs(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export interface Pair<T> {
  claw: T
  baseline: T
}

interface Plan {
  rounds: number
  /** Samples that one side takes in a row. */
  block?: number
  /** Rounds that come first, and are dropped. */
  warmUp?: number
}

/** The two take turns, and swap places each round, so that a change in load hits both alike. */
export async function interleave<T>(
  sides: Pair<() => Promise<T>>,
  { rounds, block = 1, warmUp = 0 }: Plan,
): Promise<Pair<T[]>> {
  const samples: Pair<T[]> = { claw: [], baseline: [] }
  const order = ['claw', 'baseline'] as const
  for (let round = -warmUp; round < rounds; round++) {
    for (const side of round % 2 === 0 ? order : order.toReversed()) {
      for (let count = 0; count < block; count++) {
        const sample = await sides[side]()
        if (round >= 0) samples[side].push(sample)
      }
    }
  }
  return samples
}

/** The system's monotonic clock, which is the same in every process. */
export const nowMs = () => Number(process.hrtime.bigint()) / 1e6
