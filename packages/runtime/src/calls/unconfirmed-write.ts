import { ClawError } from '@claw/core'
import { describePlan, type Step } from './step.js'

/** The refusal for a step that was taken for a read, and has come to a Command that writes. */
export function unconfirmedWrite(step: Step, command: string): ClawError {
  const { name, effect } = step.implementation.tool
  const call = describePlan({ tool: name, given: step.given, steps: [step] })
  const message = `${step.tools[0]} has to write here. Call it again with confirm: true.`
  const summary = `${call}, which has to send ${command}`
  // A plugin's own Command is a write unless the plugin says otherwise, which authors do not expect.
  if (effect !== 'read' || !command.includes('/'))
    return new ClawError('confirmation_required', message, { summary })
  const mistake =
    `The tool is declared as a read, but ${command} counts as a write. In its plugin, give the ` +
    `tool effect: 'write', or define that Command as a read under "capabilities"`
  return new ClawError('confirmation_required', `${message} ${mistake}.`, {
    summary: `${call}. ${mistake}`,
  })
}
