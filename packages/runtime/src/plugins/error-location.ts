import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ClawError } from '@claw/core'

/** The folder of each third-party plugin. Like its import, an entry lasts as long as the process. */
const folders = new Set<string>()

/** A line of a stack that names a file: a frame, or the heading that Node gives a loading error. */
const PLACE = /^(?:\s+at (?:async )?(?:.*? \()?)?((?:file:|\/|[A-Za-z]:\\).*?):(\d+)(?::\d+\)?)?$/

/** A stack starts with the error's message, which may hold anything. */
function toPath(place: string): string {
  try {
    return fileURLToPath(place)
  } catch {
    return place
  }
}

export function addPluginCode(url: string): void {
  // Stacks have real paths.
  if (url.startsWith('file:')) folders.add(join(dirname(realpathSync(fileURLToPath(url))), '/'))
}

const isPluginCode = (file: string) =>
  [...folders].some(
    (folder) => file.startsWith(folder) && !file.includes('node_modules', folder.length),
  )

/** The `file:line` at which a stack was last in a plugin's own code. */
export function findPluginLine(stack: unknown): string | undefined {
  if (folders.size === 0) return undefined
  const runtime = join(toPath(import.meta.url), '../../')
  for (const text of String(stack).split(/\r?\n/)) {
    const [, place, line] = PLACE.exec(text) ?? []
    if (!place) continue
    const file = toPath(place)
    // The frames below claw's own are its caller's, which may share the plugin's folder.
    if (file.startsWith(runtime)) return undefined
    if (isPluginCode(file)) return `${file}:${line}`
  }
  return undefined
}

export const withPlace = (message: string, place: string) =>
  `${message.replace(/\.$/, '')} (at ${place}).`

/** As `ClawError.from`. An exception with none of claw's codes also says where a plugin threw it. */
export function locateError(thrown: unknown): ClawError {
  const error = ClawError.from(thrown)
  const place = error.code === 'internal' && findPluginLine(Object(error.cause).stack)
  return place ? new ClawError(error.code, withPlace(error.message, place), error.data) : error
}
