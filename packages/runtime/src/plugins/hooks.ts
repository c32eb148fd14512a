import type { Host } from '@claw/core'

type Hook<Name extends 'admit' | 'guard' | 'onApproval' | 'onBackground' | 'report' | 'addStatus'> =
  Parameters<Host[Name]>[0]

/** The functions that running plugins have given their Host. */
export class Hooks {
  readonly admit = new Set<Hook<'admit'>>()
  readonly guard = new Set<Hook<'guard'>>()
  readonly approval = new Set<Hook<'onApproval'>>()
  readonly background = new Set<Hook<'onBackground'>>()
  readonly report = new Set<Hook<'report'>>()
  readonly status = new Set<Hook<'addStatus'>>()
}
