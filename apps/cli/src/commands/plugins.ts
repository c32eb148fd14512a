import { type PluginReport, printable } from '@claw/core'
import type { Command } from 'commander'
import { withBench } from '../bench.js'
import { paint, reportView, type Style, warn } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { formatTable } from '../table.js'

const STYLES: Record<PluginReport['status'], Style> = {
  loaded: 'green',
  skipped: 'yellow',
  failed: 'red',
}

const NONE = 'No plugin is loaded. Run `claw init` to write a config, or add --sim.'

const toRow = ({ name, status, reason, devices }: PluginReport) => [
  printable(name),
  paint(STYLES[status], status),
  printable([devices.join(', '), reason].filter(Boolean).join(': ')),
]

async function showPlugins(flags: GlobalFlags): Promise<void> {
  const warnings: string[] = []
  let plugins: PluginReport[] = []
  try {
    const onWarning = (text: string) => warnings.push(text)
    plugins = await withBench(flags, { onWarning }, (claw) => claw.plugins())
    reportView(formatTable(plugins.map(toRow)) || NONE, { plugins }, flags)
  } finally {
    const isInTable = (text: string) =>
      plugins.some(({ reason }) => reason && text.includes(reason))
    for (const text of warnings) if (!isInTable(text)) warn(text)
  }
}

export function define(command: Command, flags: GlobalFlags): void {
  command.action(() => showPlugins(flags))
}
