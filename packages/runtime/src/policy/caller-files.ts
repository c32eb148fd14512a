import type { Files } from '@claw/core'
import { type BootOptions, readSetup, rereadPolicies } from '../config/setup.js'
import { createFiles } from './files.js'

/**
 * This machine's files, for calls that run on another. Its own `policy.files` applies, both as it
 * is now and as it is at each use. `typedIn` is as in `CallOptions`.
 */
export function openCallerFiles(
  config?: string,
  options: BootOptions = {},
): (typedIn?: string) => Files {
  const loading = readSetup(config, options)
  // A broken config fails only the calls that use a file.
  loading.catch(() => {})
  return (typedIn) => {
    async function open(): Promise<Required<Files>> {
      const setup = await loading
      const policies = { versions: [setup.policies, await rereadPolicies(setup)] }
      const plugins = { entries: [] }
      return createFiles({ setup, policies, plugins, protectedFiles: new Set() }, typedIn)
    }
    return {
      find: async (...given) => (await open()).find(...given),
      read: async (...given) => (await open()).read(...given),
      write: async (...given) => (await open()).write(...given),
    }
  }
}
