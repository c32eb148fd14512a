import { expect, test } from 'vitest'
import { fromJoinedTool, toJoinedTool, toMcpTool } from './wire.js'

test('a read that saves files is not read-only to a host, and is still a read to a joined client', () => {
  const hints = { destructive: false, savesFiles: true, usesNetwork: true }
  const tool = { name: 'fetch', description: '', parameters: {}, canWrite: false, hints }
  expect(toMcpTool(tool).annotations.readOnlyHint).toBe(false)
  expect(fromJoinedTool(toJoinedTool(tool))).toEqual(tool)
})
