import { resolve } from 'node:path'
import { ClawError } from '@claw/core'
import { locateBench } from '@claw/runtime'
import type { Command } from 'commander'
import { isRemote, withBench } from '../bench.js'
import { reportView } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { checkBench, listDevices } from '../setup/bench-checks.js'
import { type Finding, formatFinding } from '../setup/finding.js'
import { thisMachine } from '../setup/machine.js'
import { checkMachine } from '../setup/machine-checks.js'

function checkConfig(file: string | undefined, { sim }: GlobalFlags): Finding[] {
  if (file) return [{ status: 'ok', subject: 'config', message: file }]
  if (sim) return []
  return [{ status: 'hint', subject: 'config', message: 'There is none.', mend: 'claw init' }]
}

async function examine(flags: GlobalFlags): Promise<Finding[]> {
  const { configFile } = locateBench(flags.config)
  const machine = thisMachine(configFile ?? resolve('claw.toml'))
  const warnings: string[] = []
  return withBench(flags, { onWarning: (text) => warnings.push(text) }, async (claw, served) => {
    const loaded = claw.plugins().map(({ name, source }) => source ?? name)
    const devices = await listDevices(claw)
    const ports = devices.flatMap(({ board_type, settings, path }) =>
      board_type === 'serial' && settings && String(path).startsWith('/dev/') ? String(path) : [],
    )
    const isHere = !flags.sim && !flags.twin && !isRemote(flags)
    const faults = isHere ? checkMachine(machine, { loaded, served, ports }) : []
    // The machine's finding has the exact fix, so it stands for the device on that node.
    const others = devices.filter(({ path }) => !faults.some(({ subject }) => subject === path))
    const bench = await checkBench(claw, others, warnings)
    return [...(isRemote(flags) ? [] : checkConfig(configFile, flags)), ...bench, ...faults]
  })
}

export function define(command: Command, flags: GlobalFlags): void {
  command.action(async () => {
    const findings = await examine(flags).catch((error): Finding[] => {
      const { code, message } = ClawError.from(error)
      return [{ status: 'problem', subject: 'config', code, message }]
    })
    const [first, ...more] = findings.filter(({ status }) => status === 'problem')
    const hasHints = findings.some(({ status }) => status === 'hint')
    const verdict = `No problems found.${hasHints ? ' The lines marked ! still need a look.' : ''}`
    const lines = [...findings.map(formatFinding), ...(first ? [] : [verdict])]
    const count = more.length > 0 ? `${more.length + 1} problems` : 'one problem'
    const fault = first && { code: first.code ?? 'internal', error: `found ${count}.` }
    reportView(lines.join('\n'), { findings }, flags, fault)
  })
}
