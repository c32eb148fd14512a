import { existsSync } from 'node:fs'
import { isAbsolute, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expandHome, type Setup } from '../config/setup.js'
import { addPluginCode } from './error-location.js'

export const isPath = (name: string) => /^[.~]|\.[cm]?[jt]s$/.test(name) || isAbsolute(name)

const toUrl = (place: string | URL) =>
  String(place).startsWith('file:') ? String(place) : pathToFileURL(String(place)).href

const installOf = (setup: Setup) => toUrl(setup.install ?? process.argv[1] ?? import.meta.url)

/** A plugin's URL: from the config file's folder, then from the program's own install. */
export async function resolvePlugin(name: string, setup: Setup): Promise<string | undefined> {
  if (isPath(name)) {
    const file = resolve(setup.configFolder, expandHome(name))
    if (existsSync(file)) return toUrl(file)
  }
  const { resolve: resolveImport } = await import('import-meta-resolve')
  for (const parent of [join(setup.configFolder, 'claw.toml'), installOf(setup)]) {
    try {
      const url = resolveImport(name, toUrl(parent))
      if (!isPath(name) || existsSync(new URL(url))) return url
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error
    }
  }
  return undefined
}

/** A plugin's default export. One that has no claw packages beside it imports the program's own. */
export async function importPlugin(name: string, url: string, setup: Setup): Promise<unknown> {
  if (!name.startsWith('@claw/')) {
    addPluginCode(url)
    const { shareInstall } = await import('./shared-install.js')
    await shareInstall(url, installOf(setup))
  }
  try {
    return (await import(url)).default
  } catch (error) {
    throw await (await import('./import-failure.js')).explainImportFailure(error, url)
  }
}

/** The command that installs one of claw's own packages, which are not in a registry. */
export const howToAdd = (name: string) =>
  `run \`node "$CLAW"/release/add.mjs ${name.replace('@claw/', '')}\`, where $CLAW is your clone of claw after \`npm run pack\``
