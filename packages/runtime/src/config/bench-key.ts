import { existsSync, realpathSync } from 'node:fs'
import type { Plugin } from '@claw/core'

export const realFile = (file?: string) => (file && existsSync(file) ? realpathSync(file) : file)

/** Equal for the same config file and the same `only`. It names a bench's server and its latches. */
export const benchKey = (file?: string, only?: readonly (string | Plugin)[]): string =>
  JSON.stringify([
    realFile(file),
    only?.map((plugin) => (typeof plugin === 'string' ? plugin : plugin.name)),
  ])
