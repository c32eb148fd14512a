import { type CallOptions, type Claw, ClawError, type ToolResult } from '@claw/core'
import { isRemote } from './bench.js'
import { interrupted } from './lifetime.js'
import { report } from './output.js'
import type { GlobalFlags } from './program.js'
import { trackProgress } from './progress.js'
import { askPerson, canAsk } from './prompt.js'
import { noteIfQueued } from './queue-note.js'
import { formatResult } from './result-view.js'

type Args = Record<string, unknown>

const JOB_LOSES_FILE =
  'a job on a remote bench cannot reach your file once this command has ended. Leave out --background.'

const LOCK_ENDS_AT_ONCE =
  'a lock would end with this command, and its devices would be stopped. Run `claw lock -- COMMAND` to hold one for a command.'

/** A call that the person at this terminal typed. Ctrl-C cancels it. */
export async function callAsTyped(
  claw: Claw,
  tool: string,
  args: Args,
  { yes }: GlobalFlags,
  options: CallOptions = {},
): Promise<ToolResult> {
  // Every tool accepts `confirm`, since even one that is declared a read may have to write.
  const confirmed = yes ? { ...args, confirm: true } : args
  return claw.call(tool, confirmed, {
    client: 'cli',
    typedIn: process.cwd(),
    signal: interrupted,
    approve: canAsk() ? askPerson : undefined,
    ...options,
  })
}

/** The write, and what it would change if the tool could find that out by reading. */
const summaryOf = ({ data: { summary = 'this call', preview } }: ToolResult) =>
  preview ? `${summary}. ${String(preview).replace(/\.$/, '')}` : String(summary)

const needsConfirming = (result: ToolResult) =>
  !result.success && result.code === 'confirmation_required'

/** The runtime tells a model to pass `confirm`. Here that is a flag. */
export const explainConfirmation = (result: ToolResult): ToolResult =>
  !result.success && needsConfirming(result)
    ? { ...result, error: `this write is not confirmed. Add --yes for: ${summaryOf(result)}` }
    : result

/** On a terminal, a write without --yes is put to the person. */
async function callAndConfirm(claw: Claw, tool: string, args: Args, flags: GlobalFlags) {
  const attempt = (given: Args, options?: CallOptions) => {
    const { onProgress, end } = trackProgress()
    // On a remote bench, only an operator may see the queue.
    const cancelNote = isRemote(flags) ? undefined : noteIfQueued(claw, tool)
    const calling = callAsTyped(claw, tool, given, flags, { onProgress, ...options })
    return calling.finally(cancelNote).finally(end)
  }
  const result = await attempt(args)
  if (!needsConfirming(result) || !canAsk()) return result
  if (!(await askPerson(summaryOf(result)))) return result
  // The person has just said yes to these very bytes, so a policy of `ask` need not ask again.
  return attempt({ ...args, confirm: true }, { approve: async () => true })
}

/** Also in the steps of a batch. */
const namesFile = (args: unknown): boolean =>
  Object.entries(typeof args === 'object' ? Object(args) : {}).some(([key, value]) =>
    ['file', 'compare'].includes(key) ? Boolean(value) : namesFile(value),
  )

/** With a token, `device_lock` renews another process's lock. A plugin's tool of that name is left alone. */
const isNewLock = (claw: Claw, tool: string, args: Args) =>
  tool === 'device_lock' &&
  !args.lock &&
  !process.env.CLAW_LOCK?.trim() &&
  claw.tools().some(({ name, parameters }) => name === tool && parameters.properties?.ttl_ms)

export async function callAndReport(
  claw: Claw,
  tool: string,
  args: Args,
  flags: GlobalFlags,
): Promise<ToolResult> {
  if (isRemote(flags) && namesFile(args) && String(args.background).toLowerCase() === 'true') {
    throw new ClawError('invalid_argument', JOB_LOSES_FILE)
  }
  if (isNewLock(claw, tool, args)) throw new ClawError('unsupported', LOCK_ENDS_AT_ONCE)
  const result = explainConfirmation(await callAndConfirm(claw, tool, args, flags))
  report(result, flags, formatResult(result))
  return result
}
