import { formatHex } from '@claw/core'
import type { Guarded, Policy } from './policy.js'
import type { Rule } from './rule.js'

function describeRule({ entry, access }: Rule): string {
  const { device: _, access: __, addr, ...others } = entry
  const terms = Object.entries({ addr: addr?.map((each) => formatHex(each)), ...others })
    .filter(([, value]) => value != null)
    .map(([key, value]) => `${key} ${[value].flat().join(',')}`)
  return [terms.join(' ') || 'everything', access].filter(Boolean).join(': ')
}

/** What an agent may do on a device: one line for each policy file that restricts it. */
export function describePolicy(policy: Policy, device: Guarded): string[] {
  const lines = policy
    .rulesOn(device)
    .filter(({ rules, layer }) => rules.length > 0 || layer.access !== 'write')
    .map(({ rules, layer }) =>
      [
        ...rules.map(describeRule),
        `${rules.length > 0 ? 'otherwise' : 'everything'}: ${layer.access}`,
      ].join('; '),
    )
  return [...new Set(lines)]
}
