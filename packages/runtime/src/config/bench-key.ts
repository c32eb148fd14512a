import { existsSync, realpathSync } from 'node:fs'
import type { Plugin } from '@claw/core'

export const realFile = (file?: string) => (file && existsSync(file) ? realpathSync(file) : file)

/** Equal for the same config file, `only` and `twin`. It names a bench's server and its latches. */
export const benchKey = (
  file?: string,
  { only, twin }: { only?: readonly (string | Plugin)[]; twin?: boolean } = {},
): string =>
  JSON.stringify([
    realFile(file),
    only?.map((plugin) => (typeof plugin === 'string' ? plugin : plugin.name)),
    ...(twin ? ['twin'] : []),
  ])
