import { ClawError, printable } from '@claw/core'
import type { Command } from 'commander'
import { paint, reportView } from '../output.js'
import { writePlugin } from '../plugin-template.js'
import type { GlobalFlags } from '../program.js'

const nextSteps = (name: string) => `
  cd ${name}
  node CLAW/release/add.mjs --dev testkit
  npm test
  claw gpio write OUT0 high --yes

CLAW is your copy of claw's repository, where \`npm run pack\` makes the release folder.`

export function define(command: Command, flags: GlobalFlags): void {
  command
    .allowExcessArguments()
    .action(() => {
      const mend = 'To see what is loaded, run `claw plugins`.'
      throw new ClawError(
        'invalid_argument',
        `the one plugin command is \`claw plugin new NAME\`. ${mend}`,
      )
    })
    .usage('new <name>')
    .command('new')
    .allowExcessArguments(false)
    .description('Write a small working board in TypeScript, with its test')
    .argument('<name>', 'The new folder, and the board type: lower-case words joined by dashes')
    .action((name: string) => {
      const plugin = writePlugin(name, process.cwd())
      const wrote = `Wrote ${plugin.name} to ${paint('bold', printable(plugin.folder))}. Next:`
      reportView(`${wrote}\n${nextSteps(name)}`, plugin, flags)
    })
}
