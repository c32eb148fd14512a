import { setTimeout as sleep } from 'node:timers/promises'
import { type Claw, ClawError, type ErrorCode, printable, type ToolResult } from '@claw/core'
import type { Command } from 'commander'
import { callAsTyped } from '../call.js'
import { type DemoBench, withDemoBench } from '../demo-bench.js'
import { interrupted } from '../lifetime.js'
import { paint, print, report } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { formatResult } from '../result-view.js'
import { parseToolCommand } from '../tool-command.js'

const PAUSE_MS = 900

interface Step {
  says: string
  before?(bench: DemoBench): Promise<void>
  line: string
  refusal?: ErrorCode
  /** Leaves out a table that would fill half the screen. */
  lastLineOnly?: boolean
}

const HEATER_ON = 'gpio write heater on --yes'

const STORY: Step[] = [
  { says: 'A new board, simulated. What is on its I2C bus?', line: 'i2c scan', lastLineOnly: true },
  {
    says: 'claw identifies the chip at 0x76 by its ID register, and reads it.',
    line: 'sensor read --addr 0x76',
  },
  {
    says: 'Policy makes the EEPROM at 0x50 read-only. Confirming does not help.',
    line: 'memory write --chip 24c32 --data 00 --yes',
    refusal: 'denied',
  },
  { says: 'The heater is allowed. An interlock stops it above 60 °C.', line: HEATER_ON },
  {
    says: 'The board reaches 75 °C. The interlock trips, and turns the heater off.',
    before: (bench) => bench.overheat(75),
    line: 'gpio read heater',
  },
  { says: 'It stays off until an operator resumes.', line: HEATER_ON, refusal: 'denied' },
]

const NEXT = `Those were ${STORY.length} real tool calls, the same that an agent makes. Next:
  claw init        write a config for your own hardware
  claw ui --sim    explore a simulated bench in your browser`

async function runLine(program: Command, claw: Claw, line: string): Promise<ToolResult> {
  const words = line.split(' ').filter((word) => word !== '--yes')
  const call = parseToolCommand(program, words, claw.tools())
  if (!call) throw new ClawError('unknown_tool', `no tool runs "${line}".`)
  return callAsTyped(claw, call.tool.name, call.args, { yes: line.endsWith('--yes') })
}

function view(result: ToolResult, { lastLineOnly }: Step): string {
  if (!result.success) return paint('yellow', printable(result.error))
  const lines = formatResult(result).trimEnd().split('\n')
  return lines.slice(lastLineOnly ? -1 : 0).join('\n')
}

async function tell(program: Command, bench: DemoBench, flags: GlobalFlags): Promise<void> {
  const show = flags.json ? () => {} : print
  const steps = []
  for (const step of STORY) {
    const { says, line, refusal } = step
    await step.before?.(bench)
    show(`${paint('bold', says)}\n${paint('dim', '$')} ${paint('cyan', `claw ${line}`)}`)
    const result = await runLine(program, bench.claw, line)
    if (!result.success && result.code !== refusal) return report(result, flags)
    if (result.success && refusal) throw new Error(`"${line}" should have been refused.`)
    show(`${view(result, step)}\n`)
    steps.push({ command: `claw ${line}`, result })
    if (process.stdout.isTTY && !interrupted.aborted) await sleep(PAUSE_MS)
  }
  report({ success: true, output: NEXT, data: { steps } }, flags)
}

export function define(command: Command, flags: GlobalFlags): void {
  command.action(() => withDemoBench((bench) => tell(command, bench, flags)))
}
