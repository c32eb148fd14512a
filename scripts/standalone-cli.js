import { cpSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { needsOf, publicPackages, root } from './public-packages.js'

/** @param {string} name */
function find(name) {
  const found = publicPackages.find(({ manifest }) => manifest.name === name)
  if (!found) throw new Error(`${name} is not a public package.`)
  return found
}

/** @param {Record<string, string>} ranges */
const thirdParty = (ranges = {}) =>
  Object.fromEntries(Object.entries(ranges).filter(([name]) => !name.startsWith('@claw/')))

/**
 * Yarn 1 ignores our pin on this library's `@hono/node-server`, and then refuses the newest on
 * Node 20. A copy inside the tarball leaves only the pinned range to install.
 */
const COPIED = '@modelcontextprotocol/node'

/**
 * Lays out a CLI that names no claw package, so that no package manager asks a registry for one.
 * Those that it needs go in dist/node_modules, where a config and a file plugin can still find them.
 * @param {string} stage
 */
export function stageStandaloneCli(stage) {
  const cli = find('@claw/cli')
  for (const file of ['README.md', ...cli.manifest.files])
    cpSync(join(cli.folder, file), join(stage, file), { recursive: true })
  cpSync(join(root, 'LICENSE'), join(stage, 'LICENSE'))

  const dependencies = thirdParty(cli.manifest.dependencies)
  const names = new Set(needsOf(cli.manifest))
  for (const name of names) {
    const { folder, manifest } = find(name)
    const target = join(stage, 'dist', 'node_modules', name)
    for (const file of manifest.files) {
      const filter = (/** @type {string} */ path) => !path.endsWith('.d.ts')
      cpSync(join(folder, file), join(target, file), { recursive: true, filter })
    }
    const { version, type, exports, keywords, claw } = manifest
    const kept = { name, version, type, exports, keywords, claw }
    writeFileSync(join(target, 'package.json'), JSON.stringify(kept))
    Object.assign(dependencies, thirdParty(manifest.dependencies))
    for (const needed of needsOf(manifest)) names.add(needed)
  }

  const copied = realpathSync(join(cli.folder, 'node_modules', COPIED))
  for (const file of ['package.json', 'LICENSE', 'dist'])
    cpSync(join(copied, file), join(stage, 'dist', 'node_modules', COPIED, file), {
      recursive: true,
    })
  const itsNeeds = JSON.parse(readFileSync(join(copied, 'package.json'), 'utf8')).dependencies
  for (const [name, range] of Object.entries(itsNeeds)) dependencies[name] ??= range
  delete dependencies[COPIED]

  const { scripts, devDependencies, peerDependencies, peerDependenciesMeta, ...rest } = cli.manifest
  writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...rest, dependencies }, null, 2))
}
