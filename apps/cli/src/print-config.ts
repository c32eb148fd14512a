import { realpathSync } from 'node:fs'
import { identifyBench } from '@claw/runtime'
import { benchOptions, remoteOf } from './bench.js'
import { fleetOf } from './fleet.js'
import { findHost, type Launch } from './host-config.js'
import { note, reportView } from './output.js'
import type { GlobalFlags } from './program.js'

const TOOL_SWITCH = /^(PICO)?CLAW_TOOLS_\w+_ENABLED$/

const NO_BENCH =
  'There is no config, so the agent will see no hardware. Run `claw init` first, or add --sim.'

const NEEDS_TOKEN = "Add CLAW_TOKEN to this server's environment in the host. It is never printed."

const NEEDS_LOGIN =
  "Add CLAW_NATS_CREDS, the path of a user's key file, to this server's environment in the host. A password is never printed."

/** A host has its own folder, PATH and environment, so the set-up depends on none of them. */
export async function printConfig(
  hostName: string,
  flags: GlobalFlags,
  results?: string,
): Promise<void> {
  const host = findHost(hostName)
  const { home, configFile } = await identifyBench(flags.config, await benchOptions(flags))
  const switches = Object.entries(process.env).filter(([name]) => TOOL_SWITCH.test(name))
  const variables = process.env.CLAW_HOME ? [['CLAW_HOME', home], ...switches] : switches
  const server = remoteOf(flags)
  const fleet = fleetOf(flags)
  const launch: Launch = {
    command: process.execPath,
    args: [
      realpathSync(String(process.argv[1])),
      'mcp',
      ...(configFile ? ['--config', configFile] : []),
      ...(flags.sim ? ['--sim'] : []),
      ...(flags.twin ? ['--twin'] : []),
      ...(server ? ['--server', server] : []),
      ...(fleet ? ['--nats', fleet.nats.replace(/(\/\/[^:@/]*):[^@]*@/g, '$1@')] : []),
      ...(fleet?.bench ? ['--bench', fleet.bench] : []),
      ...(results ? ['--results', results] : []),
    ],
    ...(variables.length > 0 && { env: Object.fromEntries(variables) }),
  }
  if (server) note(NEEDS_TOKEN)
  else if (fleet) note(NEEDS_LOGIN)
  else if (!configFile && !flags.sim && switches.length === 0) note(NO_BENCH)
  note(host.use)
  reportView(host.write(launch, process.platform), { ...launch }, flags)
}
