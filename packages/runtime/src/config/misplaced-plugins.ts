import { ClawError } from '@claw/core'
import { isTable } from '../validator.js'
import { readToml } from './toml-file.js'

/** The header of the first table in `table` that has a `plugins` list. */
function findHeader(table: Record<string, unknown>, prefix = ''): string | undefined {
  for (const [key, value] of Object.entries(table)) {
    const name = prefix + (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))
    for (const child of [value].flat().filter(isTable)) {
      if (Array.isArray(child.plugins)) return Array.isArray(value) ? `[[${name}]]` : `[${name}]`
      const header = findHeader(child, `${name}.`)
      if (header) return header
    }
  }
  return undefined
}

/** In TOML a key belongs to the table above it, which is easy to miss when adding a line. */
export async function findMisplacedPlugins(file?: string): Promise<string | undefined> {
  const header = file && findHeader(await readToml(file).catch(() => ({})))
  return (
    header &&
    `"plugins" is below ${header}, so TOML reads it as a key of that table. Move it to the top of the file.`
  )
}

/** Rethrows a config's error, with that cause added if it applies. */
export async function explainConfigError(thrown: unknown, file?: string): Promise<never> {
  const { code, message, data } = ClawError.from(thrown)
  const cause = code === 'invalid_config' && (await findMisplacedPlugins(file))
  throw cause ? new ClawError(code, `${message}\n${cause}`, data) : thrown
}
