import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/** Runs a module in a Node of its own, where it can import the built packages. Returns its output. */
export async function runScript(source: string, env: Record<string, string> = {}) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '--eval', source],
    { cwd: import.meta.dirname, env: { ...process.env, ...env }, timeout: 30_000 },
  )
  return stdout.trim()
}
