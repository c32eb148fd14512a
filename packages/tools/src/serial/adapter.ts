import { arg } from '@claw/core'
import { defineAdapter, forward } from '../adapter.js'
import { byteCount, framingFields } from './fields.js'
import { serialRead } from './read.js'
import { serialWrite, write } from './write.js'

/** Here `timeout_ms` bounds the write alone, and the reply is left for a `read`. */
const writeOnly: typeof serialWrite = {
  ...serialWrite,
  execute: (args, context) => write(args, context, false),
}

export const serialAdapter = defineAdapter({
  name: 'serial',
  description:
    'List serial ports, or read or write one. A port starts at 115200 8N1 and keeps its settings. ' +
    'read waits for length bytes or timeout_ms (1000). write takes text or data.',
  listKey: 'ports',
  parameters: arg
    .object({
      action: arg.choice(['list', 'read', 'write']).describe('What to do'),
      port: arg.string().describe('Such as /dev/ttyUSB0 or COM3').optional(),
      ...framingFields,
      timeout_ms: arg.milliseconds().optional().describe('Longest wait'),
      length: byteCount.optional().describe('Bytes to read'),
      data: arg
        .custom({ type: 'array', items: { type: 'integer' } }, arg.bytes().parse)
        .optional()
        .orEmpty()
        .describe('Bytes to write'),
      text: arg.string().optional().describe('Text to write'),
    })
    .map(({ action, port, length, data, text, ...shared }, refuse) => {
      if (action === 'list') return undefined
      const device = port || refuse(`"port" is required to ${action}.`)
      if (action === 'write') return forward(device, writeOnly, { ...shared, data, text })
      const len = length ?? refuse('"length" is required to read.')
      return forward(device, serialRead, { ...shared, len })
    }),
})
