import { expect, test } from 'vitest'
import { formFor, toMcpResult } from './results.js'

const ok = (output, data) => ({ success: true, output, data })
const structured = (result, form) => toMcpResult(result, form).structuredContent

test('each form has the same text, and its own structured content', () => {
  const scan = ok('0x48', { addresses: [72] })
  expect(['text', 'data', 'both'].map((form) => toMcpResult(scan, form))).toStrictEqual([
    { content: [{ type: 'text', text: '0x48' }] },
    { content: [{ type: 'text', text: '0x48' }], structuredContent: { addresses: [72] } },
    {
      content: [{ type: 'text', text: '0x48' }],
      structuredContent: { output: '0x48', addresses: [72] },
    },
  ])
})

test('the copy of the output never replaces a field of the data', () => {
  expect(structured(ok('Relay is on', { output: 'on' }), 'both')).toEqual({
    claw_output: 'Relay is on',
    output: 'on',
  })
})

test('a failure keeps its partial output in both parts', () => {
  const failed = { success: false, code: 'timeout', error: 'No match.', output: 'boot>', data: {} }
  expect(toMcpResult(failed, 'both')).toEqual({
    isError: true,
    content: [{ type: 'text', text: 'timeout: No match.\nboot>' }],
    structuredContent: { output: 'boot>', code: 'timeout', error: 'No match.' },
  })
})

test('data with no output still reaches a host that gets only text', () => {
  expect(structured(ok('', { lux: 310 }), 'text')).toEqual({ lux: 310 })
})

test('a host with no name, or an unknown one, gets both', () => {
  expect([undefined, 'n8n', 'constructor'].map(formFor)).toEqual(['both', 'both', 'both'])
})
