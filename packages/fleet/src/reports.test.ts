import { expect, test } from 'vitest'
import { readCard } from './messages.js'
import { combine, listBenches } from './reports.js'

const stopped = { success: true, output: 'Stopped: a', data: { stopped: ['a'] } }

test('a call to every bench fails if none answered, or if one failed', () => {
  expect(combine(new Map(), [], '')).toMatchObject({ success: false, error: 'No bench answered.' })
  const failed = { success: false, output: '', code: 'timeout', error: 'stuck', data: {} }
  expect(combine(new Map(Object.entries({ b2: failed, b1: stopped })), [], '')).toEqual({
    success: false,
    output: 'b1: Stopped: a',
    code: 'timeout',
    error: 'b2: stuck',
    data: { stopped: ['b1/a'] },
  })
})

test('a long list is cut, and still names the benches that did not answer', () => {
  const cards = Array.from({ length: 2000 }, (_, at) => readCard(`b${at}`, {}))
  const { output, data } = listBenches(cards, ['lost'])
  expect(output).toMatch(/^No answer from: lost\.\nb0: /)
  expect(output.length).toBeLessThanOrEqual(16_000)
  expect(data.benches).toHaveLength(2000)
})

test("a bench's card cannot drive a terminal", () => {
  const card = readCard('b1', { labels: { a: '\u001b[2J' }, devices: ['\u001b[2J'], locked_by: 1 })
  expect(listBenches([card], []).output).not.toContain('\u001b')
})
