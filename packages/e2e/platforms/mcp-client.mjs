// Runs on Windows. Usage: mcp-client.mjs CLAW_JS CALLS_FILE [FLAGS...]. Prints the results as JSON.
import { readFileSync } from 'node:fs'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'

const [bin, callsFile, ...flags] = process.argv.slice(2)
const client = new Client({ name: 'test', version: '1.0.0' })
await client.connect(
  new StdioClientTransport({
    command: process.execPath,
    args: [bin, 'mcp', ...flags],
    env: process.env,
    stderr: 'ignore',
  }),
)
const results = []
for (const [name, args] of JSON.parse(readFileSync(callsFile, 'utf8'))) {
  results.push(await client.callTool({ name, arguments: args }))
}
await client.close()
console.log(JSON.stringify({ platform: process.platform, results }))
