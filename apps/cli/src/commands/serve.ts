import { join } from 'node:path'
import { ClawError, printable } from '@claw/core'
import type { FleetMember } from '@claw/fleet'
import { serveHttp } from '@claw/mcp'
import { identifyBench } from '@claw/runtime'
import type { Command } from 'commander'
import { benchOptions } from '../bench.js'
import { addLabel, type Labels, loadFleet, membershipOf } from '../fleet.js'
import { untilInterrupted } from '../lifetime.js'
import { note, reportView, warn } from '../output.js'
import { parsePort } from '../port.js'
import type { GlobalFlags } from '../program.js'
import { serveBench } from '../serving.js'
import { loadToken } from '../token.js'

interface Options {
  http?: number
  host?: string
  allowHost?: string[]
  label?: Labels
}

async function serve(options: Options, flags: GlobalFlags): Promise<void> {
  const { http: port, host, allowHost, label } = options
  if (port === undefined && (host ?? allowHost) !== undefined) {
    throw new ClawError('invalid_argument', '--host and --allow-host need --http PORT.')
  }
  const identity = await identifyBench(flags.config, await benchOptions(flags))
  const membership = membershipOf(flags, identity, label)
  if (!membership && flags.nats) note('A simulated bench stays out of the fleet.')
  const fleet = membership && (await loadFleet())
  const { claw, home, socket, close } = await serveBench(flags)
  let http: Awaited<ReturnType<typeof serveHttp>> | undefined
  let member: FleetMember | undefined
  try {
    const data: Record<string, string> = { socket }
    let where = `Serving at ${socket}, until Ctrl-C.`
    if (port !== undefined) {
      const caller = loadToken('CLAW_TOKEN', join(home, 'token'))
      const operator = loadToken('CLAW_OPERATOR_TOKEN', join(home, 'operator-token'))
      const tokens = { token: caller.token, operatorToken: operator.token }
      http = await serveHttp(claw, { port, host, ...tokens, allowedHosts: allowHost })
      data.url = http.url
      where += `\nAlso at ${http.url}, with the bearer token in ${caller.source}.`
      where += `\nThe operator's token is in ${operator.source}.`
    }
    // The first call wakes the bench, which drives its safe levels.
    const devices = await claw.call('device_list', {}, { client: 'serve' })
    if (fleet) {
      member = await fleet.serveFleet(claw, { ...membership, onWarning: warn })
      data.bench = membership.bench
      where += `\nIn the fleet as ${membership.bench}.`
    }
    reportView(printable(`${devices.output}\n${where}`.trim()), data, flags)
    const failure = await Promise.race([untilInterrupted(), ...(member ? [member.failed] : [])])
    if (failure) throw failure
  } finally {
    await claw.close()
    await Promise.all([http?.close(), member?.close()])
    await close()
  }
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option('--http <port>', 'Also serve MCP over HTTP, with a bearer token', parsePort)
    .option('--host <address>', 'Listen on this address in place of 127.0.0.1')
    .option('--allow-host <names...>', "Accept these names in Host and Origin, such as a proxy's")
    .option(
      '--label <key=value...>',
      'With --nats and --bench, what `claw lock --label` finds it by',
      addLabel,
    )
    .action((options: Options) => serve(options, flags))
}
