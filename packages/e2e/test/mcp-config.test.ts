import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { CLAW, createFolder, runClaw } from '@claw/fixtures'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { parse as parseToml } from 'smol-toml'
import { describe, expect, it, onTestFinished } from 'vitest'

const FOLDER = `it's a "$bench" \\ é`

function setUp() {
  const cwd = join(createFolder({ [`${FOLDER}/claw.toml`]: '' }), FOLDER)
  const launch = {
    command: process.execPath,
    args: [CLAW, 'mcp', '--config', join(cwd, 'claw.toml'), '--sim'],
    env: { CLAW_HOME: join(cwd, 'home') },
  }
  const env = { CLAW_HOME: 'home', CLAW_TOKEN: 'secret' }
  const print = async (host) =>
    (await runClaw(['mcp', '--print-config', host, '--sim'], { cwd, env })).stdout
  return { launch, print }
}

describe('claw mcp --print-config', () => {
  it.each([
    ['Claude Desktop', JSON.parse, (claw) => ({ mcpServers: { claw } })],
    ['cursor', JSON.parse, (claw) => ({ mcpServers: { claw } })],
    ['VS Code', JSON.parse, (claw) => ({ servers: { claw: { type: 'stdio', ...claw } } })],
    ['openclaw', JSON.parse, (claw) => ({ mcp: { servers: { claw } } })],
    [
      'codex',
      parseToml,
      (claw) => ({
        mcp_servers: {
          claw: {
            ...claw,
            required: true,
            startup_timeout_sec: 120,
            tool_timeout_sec: 600,
            tools: expect.objectContaining({
              datasheet: { approval_mode: 'approve', output_token_limit: 10_000 },
            }),
          },
        },
      }),
    ],
    [
      'gemini',
      JSON.parse,
      (claw) => ({ mcpServers: { claw }, tools: { allowed: ['mcp_claw_device_stop'] } }),
    ],
    [
      'opencode',
      JSON.parse,
      ({ command, args, env }) => ({
        mcp: {
          claw: { type: 'local', command: [command, ...args], environment: env, timeout: 600_000 },
        },
      }),
    ],
    [
      'picoclaw',
      JSON.parse,
      (claw) => ({
        tools: { mcp: { enabled: true, servers: { claw: { enabled: true, ...claw } } } },
      }),
    ],
    [
      'zeroclaw',
      parseToml,
      (claw) => ({
        mcp: { servers: [{ name: 'claw', ...claw, tool_timeout_secs: 600 }] },
        mcp_bundles: { hardware: { servers: ['claw'] } },
        agents: { assistant: { mcp_bundles: ['hardware'] } },
      }),
    ],
  ])('gives %s its own format, with absolute paths and no token', async (host, parse, wrap) => {
    const { launch, print } = setUp()
    expect(parse(await print(host))).toEqual(wrap(launch))
  })

  it('gives Claude Code a command that a shell reads back word for word', async () => {
    const { launch, print } = setUp()
    const script = `claude() { printf '%s\\n' "$@"; }; ${await print('claude-code')}`
    expect(
      String(execFileSync('sh', ['-c', script]))
        .trim()
        .split('\n'),
    ).toEqual([
      ...['mcp', 'add', 'claw', '-e', `CLAW_HOME=${launch.env.CLAW_HOME}`, '--'],
      ...[launch.command, ...launch.args],
    ])
  })

  it('gives a command that works from another folder, with no PATH', async () => {
    const { claw } = JSON.parse(await setUp().print('cursor')).mcpServers
    const client = new Client({ name: 'host', version: '1' })
    const env = { ...claw.env, PATH: '' }
    await client.connect(new StdioClientTransport({ ...claw, env, cwd: createFolder() }))
    onTestFinished(() => client.close())
    expect((await client.callTool({ name: 'i2c_scan' })).content[0].text).toContain('0x48')
  })

  it('carries --results over, which then decides what a client is sent', async () => {
    const printed = await runClaw(['mcp', '--print-config', 'cursor', '--sim', '--results', 'data'])
    const { claw } = JSON.parse(printed.stdout).mcpServers
    const client = new Client({ name: 'claude-code', version: '1' })
    await client.connect(new StdioClientTransport(claw))
    onTestFinished(() => client.close())
    const { structuredContent } = await client.callTool({ name: 'i2c_scan' })
    expect(structuredContent.addresses).toContain(0x48)
    expect(structuredContent).not.toHaveProperty('output')
  })

  it('names the nearest host to one that it does not know', async () => {
    const outcome = {
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('Did you mean cursor?'),
    }
    expect(await runClaw(['mcp', '--print-config', 'curser'])).toEqual(outcome)
  })
})
