import { arg, ClawError, defineTool, type Plugin } from '@claw/core'
import { ok } from '../result.js'
import { ApprovalDesk } from './approval-desk.js'

/** Sends each question to the operators who are attached, as `claw approve` and the web page are. */
export const approvalsPlugin: Plugin = {
  name: 'approvals',
  apiVersion: 1,
  async start(host) {
    const desk = new ApprovalDesk(host)
    host.onApproval((question) => desk.ask(question))
    host.report(() => ({ approvals: desk.waiting }))
    host.addTool(
      defineTool({
        name: 'operator/attach_approver',
        description: 'Send the calls that need approval here, until this connection ends.',
        parameters: arg.object({}),
        effect: 'read',
        device: false,
        async execute(_, { origin }) {
          const left = origin?.caller?.left
          if (!left) {
            throw new ClawError('unsupported', 'an approver needs a connection that stays open.')
          }
          desk.attach(left)
          return ok(`Attached. Calls waiting: ${desk.waiting.length}.`, { approvals: desk.waiting })
        },
      }),
    )
    host.addTool(
      defineTool({
        name: 'operator/detach_approver',
        description: 'Stop sending them here.',
        parameters: arg.object({}),
        effect: 'read',
        device: false,
        async execute(_, { origin }) {
          if (origin?.caller?.left) desk.detach(origin.caller.left)
          return ok('Detached.', {})
        },
      }),
    )
    host.addTool(
      defineTool({
        name: 'operator/answer',
        description: 'Allow or deny a call that waits for a person.',
        parameters: arg.object({ id: arg.string(), allow: arg.boolean() }),
        effect: 'read',
        device: false,
        async execute({ id, allow }) {
          const { text } = desk.answer(id, allow)
          return ok(`${allow ? 'Allowed' : 'Denied'}: ${text}`, {
            id,
            state: allow ? 'allowed' : 'denied',
          })
        },
      }),
    )
  },
}
