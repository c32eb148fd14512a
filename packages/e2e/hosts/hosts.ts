import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { createFolder } from '@claw/fixtures'
import {
  anthropicMessages,
  geminiContent,
  type ModelApi,
  openAiChat,
  openAiResponses,
} from './model-apis.js'
import { type Script, startModel } from './scripted-model.js'

interface Host {
  api: ModelApi
  /** How to use what `--print-config` printed, and reach the model at `url`. */
  setUp(
    printed: string,
    url: string,
  ): { files?: Record<string, string>; env?: object; command: string }
  /** Flags that stand for a person who approves every call. */
  approveAll: string
}

const codexSettings = (url: string) => `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }
`

/** By the name that `--print-config` takes. `files` are in the home, and `bench` is the project. */
export const HOSTS = {
  'claude-code': {
    api: anthropicMessages,
    approveAll: '--allowedTools mcp__claw',
    setUp: (printed, url) => ({
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: 'none',
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        ENABLE_TOOL_SEARCH: 'false',
        // By default it does not wait for a slow server, and in the rig claw takes many seconds.
        MCP_CONNECTION_NONBLOCKING: 'false',
        MCP_CONNECT_TIMEOUT_MS: '120000',
        MCP_TIMEOUT: '120000',
      },
      command: `${printed.trim()} && exec claude -p check`,
    }),
  },
  codex: {
    api: openAiResponses,
    // `codex exec` refuses whatever it would ask about, and the tests rely on that.
    approveAll: '',
    setUp: (printed, url) => ({
      files: { '.codex/config.toml': codexSettings(url) + printed },
      command: 'exec codex exec --skip-git-repo-check check',
    }),
  },
  'gemini-cli': {
    api: geminiContent,
    approveAll: '--approval-mode yolo',
    setUp: (printed, url) => ({
      files: {
        'bench/.gemini/settings.json': printed,
        '.gemini/settings.json': JSON.stringify({
          security: { auth: { selectedType: 'gemini-api-key' } },
          privacy: { usageStatisticsEnabled: false },
        }),
      },
      env: {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: 'none',
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
      },
      command: 'exec gemini --model gemini-2.5-pro --prompt check',
    }),
  },
  opencode: {
    api: openAiChat,
    // It asks about no MCP tool unless its config says to.
    approveAll: '',
    setUp: (printed, url) => ({
      files: {
        'bench/opencode.json': printed,
        '.config/opencode/opencode.json': JSON.stringify({
          autoupdate: false,
          provider: {
            scripted: {
              npm: '@ai-sdk/openai-compatible',
              options: { baseURL: `${url}/v1` },
              models: { model: {} },
            },
          },
        }),
      },
      env: { OPENCODE_DISABLE_MODELS_FETCH: '1' },
      command: 'exec opencode run --model scripted/model check',
    }),
  },
} satisfies Record<string, Host>

/** Runs a real host, in an empty home and environment, until its model has finished the script. */
export async function runHost(
  name: keyof typeof HOSTS,
  printed: string,
  script: Script,
  flags = HOSTS[name].approveAll,
) {
  const host: Host = HOSTS[name]
  const { url, seen } = await startModel(host.api, script)
  const { files, env, command } = host.setUp(printed, url)
  const HOME = createFolder({ 'bench/.keep': '', ...files })
  const cache = process.env.HOSTS_CACHE
  const PATH = `${cache}/node_modules/.bin:${cache}/node/bin:/usr/bin:/bin`
  const running = promisify(execFile)('sh', ['-c', `${command} ${flags}`], {
    cwd: `${HOME}/bench`,
    env: { HOME, PATH, TMPDIR: process.env.TMPDIR, ...env },
    timeout: 240_000,
  })
  running.child.stdin.end()
  const { stdout, stderr } = await running
  if (Object.keys(seen.sent).length < Object.keys(script).length) {
    throw new Error(`${name} ended before the script did:\n${stdout}${stderr}`)
  }
  return seen
}
