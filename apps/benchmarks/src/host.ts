import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import type { Place } from './place.js'

/** The official MCP client, connected to a Node program on stdio as an agent's host would be. */
export async function connectHost(args: string[], place: Place) {
  const client = new Client({ name: 'benchmark', version: '1.0.0' })
  const transport = new StdioClientTransport({ command: process.execPath, args, ...place })
  await client.connect(transport)
  return { client, pid: Number(transport.pid) }
}
