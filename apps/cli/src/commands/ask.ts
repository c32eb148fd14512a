import { ClawError } from '@claw/core'
import { identifyBench } from '@claw/runtime'
import type { Command } from 'commander'
import { benchOptions, withBench } from '../bench.js'
import { interrupted } from '../lifetime.js'
import { loadOptional } from '../optional-package.js'
import { note, report } from '../output.js'
import { type GlobalFlags, wholeNumber } from '../program.js'
import { askPerson, canAsk } from '../prompt.js'
import { transcript } from '../transcript.js'

interface AskFlags {
  baseUrl?: string
  model?: string
  maxSteps?: number
  timeoutMs?: number
}

/** Node's fetch waits no longer than this. */
const MAX_TIMEOUT_MS = 300_000

function required(value: string | undefined, flag: string, key: string): string {
  if (value?.trim()) return value
  const fix = `Give ${flag}, or set ${key} in the config's [agent] table.`
  throw new ClawError('invalid_argument', `claw ask has no default ${key}. ${fix}`)
}

/** A flag beats the config. The key comes from neither, so that no file or process list has it. */
async function readSettings(given: AskFlags, flags: GlobalFlags) {
  const { agent } = await identifyBench(flags.config, await benchOptions(flags))
  return {
    baseUrl: required(given.baseUrl ?? agent.base_url, '--base-url', 'base_url'),
    model: required(given.model ?? agent.model, '--model', 'model'),
    maxSteps: given.maxSteps ?? agent.max_steps,
    timeoutMs: given.timeoutMs,
    apiKey: process.env.CLAW_API_KEY ?? process.env.OPENAI_API_KEY,
  }
}

async function answer(question: string, given: AskFlags, flags: GlobalFlags): Promise<void> {
  if (!question) throw new ClawError('invalid_argument', 'the question is empty. Say what to do.')
  const { ask } = await loadOptional('claw ask', '@claw/agent', () => import('@claw/agent'))
  const settings = await readSettings(given, flags)
  await withBench(flags, {}, async (claw) => {
    const result = await ask(claw, question, {
      ...settings,
      ...transcript,
      client: 'ask',
      signal: interrupted,
      confirm: flags.yes,
      approve: canAsk() ? askPerson : undefined,
    })
    report(result, flags)
    if (!result.success && result.code === 'denied' && !canAsk() && !flags.yes) {
      note('With no terminal to ask on, a write that policy allows needs --yes.')
    }
  })
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .argument('<question...>', 'What to find out or do')
    .option('--base-url <url>', 'An OpenAI-compatible endpoint, up to /chat/completions')
    .option('--model <name>', 'A model that can call tools')
    .option(
      '--max-steps <n>',
      'Stop after this many model replies (20)',
      wholeNumber('--max-steps'),
    )
    .option(
      '--timeout-ms <n>',
      `Timeout for one model reply (${MAX_TIMEOUT_MS})`,
      wholeNumber('--timeout-ms', MAX_TIMEOUT_MS),
    )
    .addHelpText('after', '\nThe API key comes from CLAW_API_KEY, or else OPENAI_API_KEY.')
    .action((words: string[], given: AskFlags) => answer(words.join(' ').trim(), given, flags))
}
