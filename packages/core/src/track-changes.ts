import { ClawError } from './errors.js'

/**
 * For a write of several steps. Once `work` has called `markChanged`, its error has
 * `changed: true`, whatever the failing step says. With `marksAll`, `work` marks every change, so
 * an earlier error has `changed: false` unless it says otherwise.
 */
export async function trackChanges<T>(
  work: (markChanged: () => void) => T | Promise<T>,
  { marksAll = false } = {},
): Promise<T> {
  let marked = false
  try {
    return await work(() => {
      marked = true
    })
  } catch (thrown) {
    if (!marked && !marksAll) throw thrown
    const { code, message, data } = ClawError.from(thrown)
    throw new ClawError(code, message, { ...data, changed: marked || data?.changed === true })
  }
}
