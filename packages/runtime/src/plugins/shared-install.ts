import module from 'node:module'
import { resolve } from 'import-meta-resolve'

type Next = (specifier: string, context: { parentURL?: string }) => unknown

/** Node 22.15 added these hooks, which need no thread. Node 26 warns of the older kind. */
const { registerHooks } = module as {
  registerHooks?(hooks: { resolve(...given: [...Parameters<Next>, next: Next]): unknown }): void
}

const threadHook = (install: string) => `
export const resolve = (specifier, context, next) =>
  next(specifier, context).catch((error) => {
    if (!specifier.startsWith('@claw/')) throw error
    return next(specifier, { ...context, parentURL: ${JSON.stringify(install)} })
  })`

/** Hooks last as long as the process, so each install is added once. */
const shared = new Set<string>()

function finds(specifier: string, parent: string): boolean {
  try {
    return Boolean(resolve(specifier, parent))
  } catch {
    return false
  }
}

/** If `plugin` cannot find `@claw/core`, makes `@claw/*` imports fall back to `install`'s packages. */
export function shareInstall(plugin: string, install: string): void {
  if (shared.has(install) || finds('@claw/core', plugin)) return
  shared.add(install)
  if (!registerHooks) {
    module.register(`data:text/javascript,${encodeURIComponent(threadHook(install))}`)
    return
  }
  registerHooks({
    resolve(specifier, context, next) {
      const isMissing =
        specifier.startsWith('@claw/') && !finds(specifier, context.parentURL ?? install)
      return next(specifier, isMissing ? { ...context, parentURL: install } : context)
    },
  })
}
