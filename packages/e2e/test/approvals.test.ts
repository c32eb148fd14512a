import { expect, test, vi } from 'vitest'
import { dataOf, heater, startTwin } from './unattended-bench.js'

/** A write that waits for the attached operator. */
async function ask(options = {}) {
  const twin = await startTwin({ policy: { access: 'ask' } })
  const agent = twin.connect('agent')
  await dataOf(twin.operator('operator/attach_approver'))
  const result = agent('gpio_write', heater('on'), options)
  return { ...twin, agent, result, question: await twin.event('approval') }
}

test.each([true, false])("the approver's %s decides, and the host is not asked", async (allow) => {
  const approve = vi.fn()
  const { operator, agent, result, question, isHeating } = await ask({ approve })
  const { id } = question
  expect(question).toMatchObject({ client: 'agent', text: expect.stringContaining('heater') })
  expect((await operator('operator/who')).data.approvals).toMatchObject([{ id }])
  expect((await agent('operator/answer', { id, allow: true })).code).toBe('denied')
  await dataOf(operator('operator/answer', { id, allow }))
  expect([(await result).success, isHeating()]).toEqual([allow, allow])
  expect(approve).not.toHaveBeenCalled()
})

test.each([
  ['a stop', ({ call }) => call('device_stop'), 'cancelled'],
  ['the caller leaving', ({ agent }) => agent.leave(), 'cancelled'],
  ['the approver leaving', ({ operator }) => operator.leave(), 'denied'],
  ['the approver detaching', ({ operator }) => operator('operator/detach_approver'), 'denied'],
])('%s withdraws the question', async (_, cause, code) => {
  const asked = await ask()
  const { id } = asked.question
  await cause(asked)
  expect((await asked.result).code).toBe(code)
  expect(await asked.event('approval', ({ state }) => state !== 'waiting')).toMatchObject({
    id,
    state: 'withdrawn',
  })
  const late = await asked.connect('late', true)('operator/answer', { id, allow: true })
  expect([late.code, asked.isHeating()]).toEqual(['invalid_argument', false])
})

test('with no approver, the call is denied at once', async () => {
  const { call } = await startTwin({ policy: { access: 'ask' } })
  expect((await call('gpio_write', heater('on'))).error).toContain('claw approve')
})
