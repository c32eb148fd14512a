import { execFile } from 'node:child_process'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { promisify } from 'node:util'
import chips from '@claw/chips'
import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { describe, expect, it, onTestFinished } from 'vitest'
import { RELEASED, readFixture } from '../released/index.js'
import { everyTool } from './every-tool.js'

const node = (...args) =>
  promisify(execFile)(process.execPath, args, { cwd: createFolder() }).catch((error) => {
    throw new Error(error.stdout + error.stderr)
  })

it('a TypeScript program and plugin of 0.1.0 compile and run', { timeout: 120_000 }, async () => {
  const project = join(RELEASED, 'program')
  await node(createRequire(import.meta.url).resolve('typescript/bin/tsc'), '-p', project)
  expect(await node(join(project, 'dist/main.js'))).toMatchObject({ stderr: '' })
})

describe('the tools of 0.1.0', () => {
  it('take every argument that they took, and require no other', async () => {
    const claw = await boot(everyTool)
    onTestFinished(() => claw.close())
    for (const [name, before] of Object.entries(readFixture('tools.json'))) {
      const now = claw.tools().find((tool) => tool.name === name)?.parameters
      expect(now, name).toBeDefined()
      // In order, since the command line takes the required arguments as words.
      expect(now.required ?? [], name).toEqual(before.required)
      if (before.required.length === 0) {
        const [first] = Object.keys(before.properties)
        if (before.properties[first]?.type === 'string') {
          expect(Object.keys(now.properties)[0], name).toBe(first)
        }
      }
      for (const [key, old] of Object.entries(before.properties)) {
        const [property, where] = [now.properties[key], `${name}.${key}`]
        expect(property?.type, where).toBe(old.type)
        expect(property.items?.type, where).toBe(old.items?.type)
        expect(property.minimum ?? 0, where).toBeLessThanOrEqual(old.minimum ?? 0)
        expect(property.maximum ?? Infinity, where).toBeGreaterThanOrEqual(old.maximum ?? Infinity)
        if (property.enum) expect(property.enum, where).toEqual(expect.arrayContaining(old.enum))
      }
    }
  })

  it('return the same data to a script', async () => {
    const claw = await boot({ tools: everyTool.tools }, { only: [sim, chips] })
    onTestFinished(() => claw.close())
    for (const { tool, args, result } of readFixture('calls.json')) {
      expect(await claw.call(tool, args), tool).toMatchObject(result)
    }
  })

  it('return the same structuredContent to the official MCP client', async () => {
    const switches = ['I2C', 'SPI', 'SERIAL'].map((name) => [`CLAW_TOOLS_${name}_ENABLED`, 'true'])
    const { client } = await startMcp(['--sim'], { env: Object.fromEntries(switches) })
    onTestFinished(() => client.close())
    for (const { tool, args, result } of readFixture('calls.json')) {
      const { structuredContent, isError } = await client.callTool({ name: tool, arguments: args })
      expect(!isError, tool).toBe(result.success)
      expect(structuredContent, tool).toMatchObject(isError ? { code: result.code } : result.data)
    }
  })
})

describe('the command line of 0.1.0', () => {
  it.each(Object.entries(readFixture('flags.json')))(
    'claw %s has its flags',
    async (name, flags) => {
      const { stdout, status } = await runClaw([name, '--help'].filter(Boolean))
      const listed = [...stdout.matchAll(/^ {2}(-\S.*?)(?: {2}|$)/gm)].map(([, flag]) =>
        flag.replace(/<.*>/, '<>'),
      )
      expect([status, listed]).toEqual([0, expect.arrayContaining(flags)])
      expect(stdout).toContain(`Usage: claw ${name}`)
    },
  )

  it.each([
    ['i2c write 0x50 DE AD --register 0 --register-bytes 2 --yes', 0, { data: { written: 2 } }],
    ['i2c_read --address 0x48 --count 2', 0, { data: { hex: '1580' } }],
    ['serial write AT --newline cr --until OK --until ERROR --yes', 0, { data: { matched: 'OK' } }],
    ['gpio write 13 high --for-ms 1 --yes', 0, { data: { value: 1 } }],
    ['adc read A0 --watch --every-ms 1 --readings 1', 0, { data: { volts: 1.65 } }],
    ['i2c scan sim0', 0, { data: { addresses: [0x48, 0x50, 0x68, 0x76] } }],
    ['i2c read 0x20', 1, { code: 'no_ack' }],
    ['i2c read 48', 2, { code: 'invalid_argument' }],
    ['gpio write 13 high --hold', 3, { code: 'confirmation_required' }],
  ])('claw %s exits with %i', async (line, expected, result) => {
    const { status, stdout } = await runClaw(['--sim', ...line.split(' '), '--json'])
    expect([status, JSON.parse(stdout)]).toMatchObject([expected, result])
  })
})
