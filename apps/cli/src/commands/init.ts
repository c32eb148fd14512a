import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { ClawError, printable } from '@claw/core'
import { boot } from '@claw/runtime'
import type { Command } from 'commander'
import { benchOptions } from '../bench.js'
import { paint, reportView } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { convertFile } from '../setup/convert.js'
import { type Draft, formatDraft } from '../setup/draft.js'
import { thisMachine } from '../setup/machine.js'
import { survey } from '../setup/survey.js'

const SIMULATED: Draft = {
  plugins: ['@claw/sim', '@claw/chips'],
  devices: [],
  tools: [],
  notes: ['The bench is the simulated one, so --sim is not needed here.'],
}

async function draftFor(file: string, flags: GlobalFlags, from?: string): Promise<Draft> {
  if (from !== undefined) return convertFile(from)
  if (flags.sim) return SIMULATED
  const options = { ...(await benchOptions(flags)), cwd: dirname(file), oneShot: true }
  return survey(thisMachine(file), (plugins) => boot({ plugins }, options))
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option('--from <file>', "Convert ZeroClaw's config.toml or PicoClaw's config.json")
    .action(async ({ from }: { from?: string }) => {
      const file = resolve(flags.config ?? (process.env.CLAW_CONFIG || 'claw.toml'))
      if (existsSync(file)) {
        const fix = 'Move it away, or name another file with --config.'
        throw new ClawError('invalid_argument', `${file} exists, and was left as it is. ${fix}`)
      }
      const draft = await draftFor(file, flags, from)
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, formatDraft(draft), { flag: 'wx' })
      const last = `Wrote ${paint('bold', printable(file))}. Check it with \`claw doctor\`.`
      reportView([...draft.notes.map(printable), last].join('\n'), { file, ...draft }, flags)
    })
}
