import type { Claw } from '@claw/core'
import { type ResultForm, serveStdio } from '@claw/mcp'
import { type Command, Option } from 'commander'
import { joinBench, openBench } from '../bench.js'
import { joinAtFirstCall } from '../late-join.js'
import { interrupt, untilInterrupted } from '../lifetime.js'
import { admitOperators } from '../operator-socket.js'
import { note } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { keepHeapSmall } from '../small-heap.js'

interface McpFlags {
  printConfig?: string
  results?: ResultForm
}

const RESULT_FORMS: ResultForm[] = ['text', 'data', 'both']

const AT_A_TERMINAL =
  "This waits for an agent's host on stdin. To set one up, run `claw mcp --print-config HOST`."

async function open(flags: GlobalFlags): Promise<Claw> {
  const { claw, served } = await openBench(flags, { stays: true })
  if (served) return claw
  const own = await admitOperators(claw, flags)
  return joinAtFirstCall(own, () => joinBench(flags, { allowStale: true }))
}

async function serve(flags: GlobalFlags, results?: ResultForm): Promise<void> {
  keepHeapSmall()
  const opening = open(flags)
  const stdio = await serveStdio(opening, { results })
  if (process.stdin.isTTY) note(AT_A_TERMINAL)
  stdio.ended.then(interrupt)
  await untilInterrupted()
  await (await opening).close()
  await stdio.close()
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option(
      '--print-config <host>',
      'Print the set-up for claude-code, claude-desktop, cursor, vscode, codex, gemini-cli, opencode, openclaw, zeroclaw or picoclaw',
    )
    .addOption(
      new Option(
        '--results <form>',
        'Send text only, text and data, or also the text inside the data. By default it depends on the host',
      ).choices(RESULT_FORMS),
    )
    .action(async ({ printConfig: host, results }: McpFlags) =>
      host === undefined
        ? serve(flags, results)
        : (await import('../print-config.js')).printConfig(host, flags, results),
    )
}
