import { ClawError, printable } from '@claw/core'
import { serveHttp, serveSocket } from '@claw/mcp'
import { identifyBench } from '@claw/runtime'
import { type Command, InvalidArgumentError } from 'commander'
import { benchOptions, bootBench } from '../bench.js'
import { untilInterrupted } from '../lifetime.js'
import { reportView } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { loadToken } from '../token.js'

const LAST_PORT = 65_535

interface Options {
  http?: number
  host?: string
  allowHost?: string[]
}

function parsePort(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= LAST_PORT) return Number(text)
  throw new InvalidArgumentError(
    `A port is a number up to ${LAST_PORT}; an address goes in --host.`,
  )
}

async function serve({ http: port, host, allowHost }: Options, flags: GlobalFlags): Promise<void> {
  if (process.platform === 'win32') {
    throw new ClawError(
      'unsupported',
      'claw serve needs Linux or macOS. On Windows, `claw mcp` keeps the devices open for one agent.',
    )
  }
  if (port === undefined && (host ?? allowHost) !== undefined) {
    throw new ClawError('invalid_argument', '--host and --allow-host need --http PORT.')
  }
  // Read before the boot: a policy that is edited in between then fails to match, which is safe.
  const bench = await identifyBench(flags.config, await benchOptions(flags))
  const claw = await bootBench(flags, { stays: true })
  const servers: { close(): Promise<void> }[] = []
  try {
    const socket = await serveSocket(claw, bench)
    servers.push(socket)
    const data: Record<string, string> = { socket: socket.path }
    let where = `Serving at ${socket.path}, until Ctrl-C.`
    if (port !== undefined) {
      const { token, source } = loadToken(bench.home)
      const http = await serveHttp(claw, { port, host, token, allowedHosts: allowHost })
      servers.unshift(http)
      data.url = http.url
      where += `\nAlso at ${http.url}, with the bearer token in ${source}.`
    }
    // The first call wakes the bench, which drives its safe levels.
    const devices = await claw.call('device_list', {}, { client: 'serve' })
    reportView(printable(`${devices.output}\n${where}`.trim()), data, flags)
    await untilInterrupted()
  } finally {
    await claw.close()
    for (const server of servers) await server.close()
  }
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option('--http <port>', 'Also serve MCP over HTTP, with a bearer token', parsePort)
    .option('--host <address>', 'Listen on this address in place of 127.0.0.1')
    .option('--allow-host <names...>', "Accept these names in Host and Origin, such as a proxy's")
    .action((options: Options) => serve(options, flags))
}
