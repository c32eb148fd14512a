import { arg, defineTool } from '@claw/core'
import { examine } from './examine.js'
import { describeExamination, succeed } from './report.js'
import { Target } from './target.js'

export const debugStatus = defineTool({
  name: 'debug_status',
  description:
    "Say whether a debug target is running, and where. After a crash: the fault's cause, " +
    'address, source line and backtrace. A running target keeps running.',
  parameters: arg.object({}),
  effect: 'read',
  needs: 'debug',
  yields: true,
  touches: () => ({ targets: [{}] }),
  async execute(_, context) {
    const examination = await examine(new Target(context))
    return succeed(describeExamination(examination), examination.status)
  },
})
