import { ClawError, nearest } from '@claw/core'
import { stringify as toToml } from 'smol-toml'
import { toCommandLine } from './command-line.js'

/** How a host starts `claw mcp`. */
export interface Launch {
  command: string
  args: string[]
  env?: Record<string, string>
}

interface Host {
  /** What to do with the text. */
  use: string
  write(claw: Launch, platform: NodeJS.Platform): string
}

/** claw's longest wait. These hosts would give up sooner. */
const TOOL_TIMEOUT_S = 600

/** A small or busy machine can need more than Codex's default. */
const STARTUP_TIMEOUT_S = 120

/** The tools whose output can be near the limit. Codex has no such setting for a whole server. */
const LONG_OUTPUTS = [
  'batch',
  'datasheet',
  'debug_read',
  'i2c_read',
  'job_status',
  'memory_read',
  'serial_control',
  'serial_read',
  'serial_write',
  'spi_transfer',
]

const CODEX_TOOLS = `[mcp_servers.claw.tools]
# This tool can download. Remove the line to be asked before each call of it, reads included.
datasheet.approval_mode = "approve"
# For a model that it does not know, Codex would cut the middle out of a long result.
${LONG_OUTPUTS.map((tool) => `${tool}.output_token_limit = 10000`).join('\n')}`

const toJson = (value: object) => JSON.stringify(value, null, 2)

const HOSTS: Record<string, Host> = {
  'claude-code': {
    use: 'Run this in your project (on Windows, in cmd.exe). So that a stop never waits for approval, also allow mcp__claw__device_stop in /permissions.',
    write({ command, args, env = {} }, platform) {
      const variables = Object.entries(env).flatMap(([name, value]) => ['-e', `${name}=${value}`])
      const words = ['claude', 'mcp', 'add', 'claw', ...variables, '--', command, ...args]
      return toCommandLine(words, platform)
    },
  },
  'claude-desktop': {
    use: 'Merge this into claude_desktop_config.json (Settings, Developer, Edit Config).',
    write: (claw) => toJson({ mcpServers: { claw } }),
  },
  cursor: {
    use: 'Merge this into .cursor/mcp.json, or ~/.cursor/mcp.json for every project.',
    write: (claw) => toJson({ mcpServers: { claw } }),
  },
  vscode: {
    use: 'Merge this into .vscode/mcp.json.',
    write: (claw) => toJson({ servers: { claw: { type: 'stdio', ...claw } } }),
  },
  codex: {
    use: 'Add this to ~/.codex/config.toml.',
    write(claw) {
      // Without `required`, Codex may send its first request before it has claw's tools.
      const waits = {
        required: true,
        startup_timeout_sec: STARTUP_TIMEOUT_S,
        tool_timeout_sec: TOOL_TIMEOUT_S,
      }
      return `${toToml({ mcp_servers: { claw: { ...claw, ...waits } } }).trimEnd()}\n\n${CODEX_TOOLS}`
    },
  },
  'gemini-cli': {
    use: 'Merge this into .gemini/settings.json, or ~/.gemini/settings.json for every project.',
    write: (claw) => toJson({ mcpServers: { claw }, tools: { allowed: ['mcp_claw_device_stop'] } }),
  },
  opencode: {
    use: 'Merge this into opencode.json.',
    write: ({ command, args, env }) =>
      toJson({
        mcp: {
          claw: {
            type: 'local',
            command: [command, ...args],
            environment: env,
            timeout: TOOL_TIMEOUT_S * 1000,
          },
        },
      }),
  },
  openclaw: {
    use: "Merge this into OpenClaw's config, openclaw.json.",
    write: (claw) => toJson({ mcp: { servers: { claw } } }),
  },
  zeroclaw: {
    use: "Merge this into ZeroClaw's config.toml, with your agent's name in place of `assistant`.",
    write: (claw) =>
      toToml({
        mcp: { servers: [{ name: 'claw', ...claw, tool_timeout_secs: TOOL_TIMEOUT_S }] },
        mcp_bundles: { hardware: { servers: ['claw'] } },
        agents: { assistant: { mcp_bundles: ['hardware'] } },
      }),
  },
  picoclaw: {
    use: 'Merge this into ~/.picoclaw/config.json.',
    write: (claw) =>
      toJson({ tools: { mcp: { enabled: true, servers: { claw: { enabled: true, ...claw } } } } }),
  },
}

const squash = (name: string) => name.toLowerCase().replace(/[\s_-]|cli$/g, '')

/** "VS Code", "claude_desktop" and "gemini" are found too. */
export function findHost(name: string): Host {
  const found = Object.entries(HOSTS).find(([known]) => squash(known) === squash(name))
  if (found) return found[1]
  const names = Object.keys(HOSTS)
  const guess = nearest(name, names, 2)
  throw new ClawError(
    'invalid_argument',
    `"${name}" is not a known host. ${guess ? `Did you mean ${guess}? ` : ''}The hosts are ${names.join(', ')}.`,
  )
}
