import { ClawError, printable } from '@claw/core'
import { type Command, Option } from 'commander'
import { paint, reportView } from '../output.js'
import { KINDS, type Kind, writePlugin } from '../plugin-template.js'
import type { GlobalFlags } from '../program.js'

const nextSteps = (steps: string[]) => `
${steps.map((step) => `  ${step}`).join('\n')}

Set CLAW to the path of your clone of claw, in which you have run \`npm run pack\`.`

const kindOption = () =>
  new Option('--kind <kind>', 'A board, a chip driver, or a new kind of hardware')
    .choices(Object.keys(KINDS))
    .default('board')

export function define(command: Command, flags: GlobalFlags): void {
  command
    .allowExcessArguments()
    .action(() => {
      const fix = 'To see what is loaded, run `claw plugins`.'
      throw new ClawError(
        'invalid_argument',
        `the one plugin command is \`claw plugin new NAME\`. ${fix}`,
      )
    })
    .usage('new <name> [--kind board|driver|capability]')
    .command('new')
    .allowExcessArguments(false)
    .description('Write a small working plugin in TypeScript, with its tests')
    .argument('<name>', 'The new folder, board type or chip: lower-case words joined by dashes')
    .addOption(kindOption())
    .action((name: string, { kind }: { kind: Kind }) => {
      const plugin = writePlugin(name, process.cwd(), kind)
      const wrote = `Wrote ${plugin.name} to ${paint('bold', printable(plugin.folder))}. Next:`
      reportView(`${wrote}\n${nextSteps(plugin.steps)}`, plugin, flags)
    })
}
