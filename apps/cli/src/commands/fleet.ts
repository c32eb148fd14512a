import { ClawError } from '@claw/core'
import type { Command } from 'commander'
import { loadFleet } from '../fleet.js'
import { note, reportView } from '../output.js'
import type { GlobalFlags } from '../program.js'

interface Options {
  benches: string[]
  users?: string[]
  operators?: string[]
  keys: string
  listen?: string
  tlsCert?: string
  tlsKey?: string
}

const addNames = (text: string, names: string[] = []) => [...names, ...text.split(',')]

async function printConfig({ tlsCert: cert, tlsKey: key, ...rest }: Options, flags: GlobalFlags) {
  if (!cert !== !key) throw new ClawError('invalid_argument', 'give both --tls-cert and --tls-key.')
  const { createServerConfig } = await loadFleet()
  const config = createServerConfig({ ...rest, tls: cert && key ? { cert, key } : undefined })
  note(`Each login's secret key is ${rest.keys}/NAME.nk. Give it only to its owner.`)
  reportView(config, { config, keys: rest.keys }, flags)
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .command('config')
    .description('Print a config for nats-server, and make a key file for each new login')
    .requiredOption('--benches <names...>', 'The benches', addNames)
    .option('--users <names...>', 'The agents, CI jobs and people who use tools', addNames)
    .option('--operators <names...>', 'Those who may also approve, resume and unlock', addNames)
    .option('--keys <folder>', 'Where the key files are kept', 'fleet-keys')
    .option('--listen <host:port>', 'Listen here in place of 0.0.0.0:4222')
    .option('--tls-cert <file>', "The server's certificate, which turns TLS on")
    .option('--tls-key <file>', 'Its key')
    .action((options: Options) => printConfig(options, flags))
}
