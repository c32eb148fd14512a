import { expect, test } from 'vitest'
import { ToolList } from './tool-list.js'

const tool = (properties, more = {}) => ({
  name: 'blink',
  description: 'Blink.',
  parameters: { type: 'object', properties, required: Object.keys(properties) },
  canWrite: false,
  ...more,
})

test('another bench with the same tools changes nothing', () => {
  const list = new ToolList()
  const tools = [tool({ led: { type: 'string', enum: ['red'] } })]
  expect([list.add(tools), list.add(structuredClone(tools))]).toEqual([true, false])
  expect(list.all.map(({ name }) => name)).toEqual(['bench_list', 'blink'])
})

test('where benches differ, the tool accepts what either does, and writes if either does', () => {
  const list = new ToolList()
  list.add([tool({ led: { enum: ['red'] }, times: { type: 'integer', maximum: 3 } })])
  list.add([
    tool(
      { led: { enum: ['blue'] }, times: { type: 'integer', maximum: 9 }, hz: {} },
      { canWrite: true },
    ),
  ])
  expect(list.all[1]).toMatchObject({ canWrite: true, hints: { destructive: true } })
  expect(list.all[1].parameters).toEqual({
    type: 'object',
    required: ['led', 'times'],
    properties: {
      led: { enum: ['red', 'blue'] },
      times: { type: 'integer' },
      hz: {},
      bench: expect.anything(),
    },
  })
})

test('a tool with a `bench` of its own is left out', () => {
  expect(new ToolList().add([tool({ bench: { type: 'integer' } })])).toBe(false)
})
