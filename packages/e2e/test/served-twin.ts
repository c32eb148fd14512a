import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { CLAW, createFolder } from '@claw/fixtures'
import { onTestFinished } from 'vitest'

/** Serves a twin of the folder's config over HTTP. To a client with this environment, it is a real bench. */
export async function serveTwin(cwd: string) {
  const tokens = { CLAW_TOKEN: crypto.randomUUID() }
  const server = spawn(process.execPath, [CLAW, 'serve', '--twin', '--http', '0', '--json'], {
    cwd,
    env: { ...process.env, ...tokens, CLAW_HOME: createFolder() },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const ended = once(server, 'exit')
  onTestFinished(async () => {
    server.kill()
    await ended
  })
  const [line] = await once(createInterface(server.stdout), 'line')
  return { ...tokens, CLAW_SERVER: String(JSON.parse(line).data.url) }
}
