import { mkdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ClawError } from '@claw/core'
import { locateBench } from '@claw/runtime'
import type { Command } from 'commander'
import { benchOptions, remoteOf } from '../bench.js'
import { fleetOf } from '../fleet.js'
import { untilInterrupted } from '../lifetime.js'
import { loadOptional } from '../optional-package.js'
import { note, reportView } from '../output.js'
import { joinForPage, openForPage } from '../page-bench.js'
import { parsePort } from '../port.js'
import type { GlobalFlags } from '../program.js'
import { loadToken } from '../token.js'

/** "claw" on a phone's keypad. */
const USUAL_PORT = 2529

interface Options {
  port?: number
  host?: string
  allowHost?: string[]
  open: boolean
}

function titleOf(flags: GlobalFlags, file?: string): string {
  if (flags.sim) return 'Simulator'
  const fleet = fleetOf(flags)
  if (fleet) return fleet.bench ?? 'Fleet'
  const name = remoteOf(flags) ?? (file ? basename(dirname(file)) : 'Bench')
  return flags.twin ? `${name} (twin)` : name
}

async function serve({ port, host, allowHost, open }: Options, flags: GlobalFlags): Promise<void> {
  const { serveUi } = await loadOptional('claw ui', '@claw/ui', () => import('@claw/ui'))
  const { home, configFile } = locateBench(flags.config, await benchOptions(flags))
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const { token } = loadToken('CLAW_OPERATOR_TOKEN', join(home, 'operator-token'))
  if (token === process.env.CLAW_TOKEN?.trim()) {
    const fix = 'An agent could approve its own calls. Give CLAW_TOKEN another value.'
    throw new ClawError('invalid_config', `CLAW_TOKEN is the operator's token. ${fix}`)
  }
  const { claw, isJoined, close } = await openForPage(flags)
  try {
    const rejoin = isJoined ? () => joinForPage(flags) : undefined
    const options = {
      token,
      host,
      allowedHosts: allowHost,
      title: titleOf(flags, configFile),
      rejoin,
    }
    const page = await serveUi(claw, { ...options, port: port ?? USUAL_PORT }).catch((error) => {
      if (port !== undefined || ClawError.from(error).code !== 'busy') throw error
      return serveUi(claw, options)
    })
    const role = isJoined
      ? 'Attached to the running bench. Ctrl-C closes the page, and leaves the bench as it is.'
      : 'Serving the bench to the page, agents and commands, until Ctrl-C.'
    const warning = "The address holds the operator's token. Do not give it to an agent."
    reportView(`${page.url}\n${warning}\n${role}`, { url: page.url }, flags)
    if (open) page.open().catch(() => note('No browser could be started. Open the address above.'))
    await untilInterrupted()
    await page.close()
  } finally {
    await close()
  }
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option('--port <port>', `Listen on this port in place of ${USUAL_PORT}`, parsePort)
    .option('--no-open', 'Print the address, and do not start a browser')
    .option('--host <address>', 'Listen on this address in place of 127.0.0.1')
    .option('--allow-host <names...>', "Accept these names in Host, such as a proxy's")
    .action((options: Options) => serve(options, flags))
}
