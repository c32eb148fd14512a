import { isDeepStrictEqual } from 'node:util'
import type { Claw, ToolResult } from '@claw/core'

const SHOWN_FAULTS = 10

/** Counts the soak's calls, and the answers that were not the right one. */
export class Tally {
  calls = 0
  wrong = 0

  call(claw: Claw, tool: string, args: object = {}): Promise<ToolResult> {
    this.calls++
    return claw.call(tool, args)
  }

  /** Makes a call. `wanted` has the members of `data` that matter, and `code` if it must fail. */
  async expect(claw: Claw, tool: string, args: object, wanted: object = {}): Promise<ToolResult> {
    const result = await this.call(claw, tool, args)
    const right: Record<string, unknown> = { code: undefined, ...wanted }
    const all: Record<string, unknown> = {
      ...result.data,
      code: result.success ? undefined : result.code,
    }
    const seen = Object.fromEntries(Object.keys(right).map((key) => [key, all[key]]))
    this.check(isDeepStrictEqual(seen, right), { tool, args, wanted, result })
    return result
  }

  check(isRight: boolean, about: object): void {
    if (!isRight && ++this.wrong <= SHOWN_FAULTS) console.error('Wrong:', JSON.stringify(about))
  }
}
