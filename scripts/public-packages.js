import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export const root = join(import.meta.dirname, '..')

/** Every package that is released, with its folder and its package.json. */
export const publicPackages = ['packages', 'boards', 'apps']
  .flatMap((group) => readdirSync(join(root, group)).map((name) => join(root, group, name)))
  .filter((folder) => existsSync(join(folder, 'package.json')))
  .map((folder) => ({
    folder,
    manifest: JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')),
  }))
  .filter(({ manifest }) => !manifest.private)

/** @param {{ name: string, version: string }} manifest */
export const tarballOf = ({ name, version }) => `${name.replace('@claw/', 'claw-')}-${version}.tgz`

/**
 * The claw packages that must be installed beside this one.
 * @param {Record<string, Record<string, unknown> | undefined>} manifest
 */
export const needsOf = ({ dependencies, peerDependencies, peerDependenciesMeta: optional = {} }) =>
  Object.keys({ ...dependencies, ...peerDependencies }).filter(
    (name) => name.startsWith('@claw/') && !optional[name],
  )
