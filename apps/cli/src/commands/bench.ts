import type { Command } from 'commander'
import { joinOptions } from '../bench.js'
import { loadFleet, needFleet } from '../fleet.js'
import { paint, report } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { formatTable } from '../table.js'

interface Listed {
  benches?: { name: string; labels: object; devices: string[]; locked_by?: string }[]
  missing?: string[]
}

function formatBenches({ benches = [], missing = [] }: Listed): string {
  const rows = benches.map(({ name, labels, devices, locked_by }) => [
    name,
    locked_by ? `locked by ${locked_by}` : 'free',
    Object.entries(labels)
      .map((pair) => pair.join('='))
      .join(' '),
    devices.join(', '),
  ])
  rows.push(...missing.map((name) => [name, paint('red', 'no answer'), '', '']))
  if (rows.length === 0)
    return 'No bench answered. Add one with `claw serve --nats URL --bench NAME`.'
  const titles = ['bench', 'state', 'labels', 'devices'].map((title) => paint('dim', title))
  return formatTable([titles, ...rows])
}

/** Calls the fleet as a whole, even where CLAW_BENCH names one bench. */
async function callFleet(flags: GlobalFlags, tool: string, args: object, operator = false) {
  needFleet('claw bench', flags)
  const { joinFleet } = await loadFleet()
  const env = { ...(await joinOptions(flags)).env, CLAW_BENCH: undefined }
  const fleet = await joinFleet({ env, operator, skipTools: true })
  return fleet.call(tool, args).finally(() => fleet.close())
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .command('list')
    .description('Show each bench, with its labels, devices and lock')
    .action(async () => {
      const result = await callFleet(flags, 'bench_list', {})
      report(result, flags, result.success ? formatBenches(result.data) : '')
    })
  command
    .command('forget')
    .description('Stop expecting answers from a bench that has gone for good')
    .argument('<name>')
    .action(async (bench: string) => {
      report(await callFleet(flags, 'operator/forget', { bench }, true), flags)
    })
}
