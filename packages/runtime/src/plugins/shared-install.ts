import module from 'node:module'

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

/** If `plugin` cannot find `@claw/core`, makes `@claw/*` imports fall back to `install`'s packages. */
export async function shareInstall(plugin: string, install: string): Promise<void> {
  // In the CLI's bundle a static import is a require(), which fails while an import() is under way.
  const { resolve } = await import('import-meta-resolve')
  function finds(specifier: string, parent: string): boolean {
    try {
      return Boolean(resolve(specifier, parent))
    } catch {
      return false
    }
  }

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
