import { runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { expect, onTestFinished, test } from 'vitest'
import { withArgumentHelp } from '../../../apps/cli/src/argument-help.js'
import { everyTool } from './every-tool.js'

const helpOf = async (command) => (await runClaw([...command.split(' '), '--help'])).stdout

test.each([
  ['job cancel', []],
  ['device unlock', []],
  ['device lock', []],
  ['device stop', []],
  ['memory write', []],
  ['clock set', []],
  ['job status', ['--watch', '--every-ms', '--readings']],
  ['sensor read', ['--watch', '--every-ms', '--readings']],
  ['gpio write', ['--hold']],
])('claw %s --help offers %j to keep it running', async (command, flags) => {
  const help = await helpOf(command)
  expect(help).toContain(`Usage: claw ${command}`)
  expect(help.match(/(?<=^ {2})--(watch|every-ms|readings|hold)\b/gm) ?? []).toEqual(flags)
})

test('a flag of 0.1.0 that help leaves out is still accepted', async () => {
  const { stdout } = await runClaw(
    'memory write --chip 24c32 --data 00 --hold --sim --json'.split(' '),
  )
  expect(JSON.parse(stdout).code).toBe('confirmation_required')
})

test.each([
  ['init', []],
  ['log', []],
  ['serve', ['--nats', '--bench']],
  ['who', ['--server', '--nats', '--bench']],
])('claw %s --help offers only the remote flags that it takes', async (command, flags) => {
  const help = await helpOf(command)
  expect(help).toContain(`Usage: claw ${command}`)
  expect(help.match(/(?<=^ {2})--(server|nats|bench)\b/gm) ?? []).toEqual(flags)
})

test.each(['job cancel', 'job status'])('claw %s --help describes --job', async (command) => {
  expect(await helpOf(command)).toMatch(/--job <value> +The id /)
})

test('help describes every argument of every tool, or lists its choices', async () => {
  const claw = await boot(everyTool)
  onTestFinished(() => claw.close())
  const bare = claw.tools().flatMap((tool) =>
    Object.entries(withArgumentHelp(tool).parameters.properties)
      .filter(([, schema]) => !schema.description && !schema.enum)
      .map(([name]) => `${tool.name} ${name}`),
  )
  expect(bare).toEqual([])
})
