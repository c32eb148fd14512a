import { ClawError } from '@claw/core'

export type Labels = Record<string, string>

const MAX_LABELS = 64

export function checkLabels(labels: Labels): Labels {
  const entries = Object.entries(labels)
  if (entries.length > MAX_LABELS) {
    throw new ClawError('invalid_argument', `a bench may have at most ${MAX_LABELS} labels.`)
  }
  for (const [key, value] of entries) {
    if (/^[\w./-]{1,64}$/.test(key) && /^[^\p{C}]{1,256}$/u.test(value)) continue
    throw new ClawError(
      'invalid_argument',
      `${JSON.stringify(`${key}=${value}`.slice(0, 80))} is not a label. Write it like board=nucleo.`,
    )
  }
  return labels
}

export const hasLabels = (own: Labels, wanted: Labels): boolean =>
  Object.entries(wanted).every(([key, value]) => own[key] === value)

export const formatLabels = (labels: Labels): string =>
  Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(' ')
