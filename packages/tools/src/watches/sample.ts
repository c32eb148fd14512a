import { ClawError, type Grant, valuesOf } from '@claw/core'

/** One round of a watch's calls. */
export interface Sample {
  time: Date
  values: Record<string, unknown>
  /** The first call that failed. The others' values are still there. */
  error?: ClawError
}

/** Runs each granted call once. `names` has each call's prefix for its values, if it has one. */
export async function takeSample(
  grant: Grant,
  names: readonly (string | undefined)[],
  signal: AbortSignal,
): Promise<Sample> {
  const sample: Sample = { time: new Date(), values: {} }
  for (const [index, name] of names.entries()) {
    const result = await grant.run(index, { signal, quiet: true })
    if (!result.success) {
      sample.error ??= new ClawError(result.code, result.error, result.data)
      continue
    }
    for (const [key, value] of Object.entries(valuesOf(result))) {
      const column = name === undefined ? key : `${name}.${key}`
      if (Object.hasOwn(sample.values, column)) {
        const message = `two calls both return "${column}". Give each call a different "name".`
        sample.error ??= new ClawError('invalid_argument', message)
      } else sample.values[column] = value
    }
  }
  return sample
}
