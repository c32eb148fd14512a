import { connectHost } from '../host.js'
import { CLAW, createPlace, program } from '../place.js'
import { compare, pick, type Row } from '../row.js'
import { interleave, timeMs } from '../samples.js'
import { residentMb } from '../usage.js'

const READ = { name: 'i2c_read', arguments: { addr: '0x48', register: '0x00', len: 2 } }
const SERVERS = {
  claw: { args: [CLAW, 'mcp', '--sim'], request: READ },
  baseline: { args: [program('noop-server')], request: { name: 'noop', arguments: {} } },
}

async function start({ args, request }: (typeof SERVERS)['claw' | 'baseline']) {
  const { client, pid } = await connectHost(args, createPlace())
  return {
    async call() {
      const result = await client.callTool(request)
      if (result.isError) throw new Error(JSON.stringify(result.content))
    },
    residentMb: () => residentMb(pid),
    close: () => client.close(),
  }
}

export async function mcp(): Promise<Row[]> {
  const [claw, baseline] = [await start(SERVERS.claw), await start(SERVERS.baseline)]
  const sides = { claw: () => timeMs(claw.call), baseline: () => timeMs(baseline.call) }
  const times = await interleave(sides, { rounds: 100, block: 100, warmUp: 30 })
  await Promise.all([claw.close(), baseline.close()])
  const micros = pick(times, (ms) => ms * 1000)
  return [
    compare('An I2C register read on the simulator, over MCP', micros, 'µs', { atMost: 1.35 }),
  ]
}

export async function resident(): Promise<Row[]> {
  const after1000Calls = (side: keyof typeof SERVERS) => async () => {
    const server = await start(SERVERS[side])
    for (let count = 0; count < 1000; count++) await server.call()
    const megabytes = server.residentMb()
    await server.close()
    return megabytes
  }
  const sides = { claw: after1000Calls('claw'), baseline: after1000Calls('baseline') }
  const sizes = await interleave(sides, { rounds: 5 })
  return [compare('`claw mcp --sim`, resident after 1,000 calls', sizes, 'MB', { atMost: 1 })]
}
