import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findPluginLine, withPlace } from './error-location.js'

const CHECK_DEADLINE_MS = 3000
const RELATIVE_IMPORT = /\b(?:from|import)\s*['"](\.\.?\/[^'"]+\.[cm]?[jt]s)['"]/g

/** `node --check` parses a file without running it, and starts its complaint with `file:line`. */
const checkSyntax = (file: string) =>
  new Promise<string | undefined>((done) => {
    execFile(process.execPath, ['--check', file], { timeout: CHECK_DEADLINE_MS }, (_, __, text) =>
      done(findPluginLine(text)),
    )
  })

/** Node leaves the place out of an ES module's SyntaxError, so the plugin's files are parsed again. */
async function findSyntaxError(entry: string): Promise<string | undefined> {
  const files = new Set([entry])
  for (const file of files) {
    // The check takes TypeScript's own syntax for an error.
    const place = !file.endsWith('ts') && (await checkSyntax(file))
    if (place) return place
    for (const [, path = ''] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
      const imported = resolve(dirname(file), path)
      if (existsSync(imported)) files.add(imported)
    }
  }
  return undefined
}

/** What importing a plugin threw, with what Node's own message leaves out. */
export async function explainImportFailure(thrown: unknown, url: string): Promise<unknown> {
  const { code, message, stack } = Object(thrown) as NodeJS.ErrnoException
  if (code === 'ERR_UNKNOWN_FILE_EXTENSION' && /"\.[cm]?ts"/.test(message)) {
    return new Error(
      `Node ${process.versions.node} cannot load TypeScript. Compile the plugin and list its .js file, or use Node 22.18 or later.`,
    )
  }
  // Bun and Deno name the place themselves, and might run a file that they are asked to check.
  const isNode = !process.versions.bun && !process.versions.deno
  if (!isNode || !(thrown instanceof SyntaxError) || findPluginLine(stack)) return thrown
  const place = await findSyntaxError(fileURLToPath(url)).catch(() => undefined)
  return place ? new Error(withPlace(`syntax error: ${message}`, place)) : thrown
}
