// Keeps imports running one way, as docs/architecture.md describes. Usage: check-imports.js [ROOT]
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import ts from 'typescript'

const root = resolve(process.argv[2] ?? join(import.meta.dirname, '..'))

/**
 * What each package may import of the others. A new board needs no entry.
 * @type {Record<string, string[]>}
 */
const ALLOWED = {
  core: [],
  posix: ['core'],
  image: ['core'],
  testkit: ['core'],
  datasheet: ['core'],
  agent: ['core'],
  tools: ['core'],
  chips: ['core', 'image', 'tools'],
  runtime: ['core', 'tools'],
  mcp: ['core', 'posix', 'runtime'],
  ui: ['core'],
  fleet: ['core', 'mcp'],
  cli: ['core', 'posix', 'runtime', 'mcp', 'sim', 'chips', 'agent', 'fleet', 'ui'],
}

/** These are not published. tsup bundles one into each package that has it as a dev dependency. */
const BUNDLED = ['image']

/** These work with every board, so they name none, outside the table of the three switches. */
const BOARD_BLIND = ['runtime', 'tools', 'chips', 'mcp', 'fleet']
const SWITCHES = join('packages', 'runtime', 'src', 'config', 'switches.ts')

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), 'utf8')

const packages = ['packages', 'boards', 'apps']
  .flatMap((group) => readdirSync(join(root, group)).map((name) => ({ group, name })))
  .map(({ group, name }) => ({ group, name, folder: join(group, name) }))
  .filter(({ folder }) => existsSync(join(root, folder, 'package.json')))
const boards = packages.filter(({ group }) => group === 'boards').map(({ name }) => name)

/**
 * The source file that an import in `file` names, unless it is a third party's.
 * @param {string} target
 * @param {string} file
 */
function sourceOf(target, file) {
  if (target.startsWith('.')) return join(dirname(file), target.replace(/\.js$/, '.ts'))
  const owner = packages.find(({ name }) => target === `@claw/${name}`)
  return owner && join(owner.folder, 'src', 'index.ts')
}

/**
 * Finds import cycles by depth-first search. Each is a list of files that ends with its first.
 * @param {Map<string, string[]>} imports
 */
function cyclesIn(imports) {
  /** @type {string[][]} */
  const cycles = []
  const visited = new Set()
  /**
   * @param {string} file
   * @param {string[]} trail
   */
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file])
    if (visited.has(file)) return
    visited.add(file)
    for (const next of new Set(imports.get(file))) visit(next, [...trail, file])
  }
  for (const file of imports.keys()) visit(file, [])
  return cycles
}

/**
 * What each source file imports, types included. A package's name leads to its index.
 * @type {Map<string, string[]>}
 */
const imports = new Map()

/**
 * @param {(typeof packages)[number]} subject
 * @returns {Generator<string, void, void>}
 */
function* faultsOf({ group, name, folder }) {
  const manifest = JSON.parse(read(join(folder, 'package.json')))
  if (manifest.private && !BUNDLED.includes(name)) return
  const allowed =
    group === 'boards'
      ? ['core', 'posix', 'image', 'datasheet', 'testkit', ...boards]
      : ALLOWED[name]
  if (!allowed) return yield `${folder}: give it a place in the table of check-imports.js.`
  /** @param {string} other */
  const isBarred = (other) => other.startsWith('@claw/') && !allowed.includes(other.slice(6))

  const { dependencies, peerDependencies, optionalDependencies } = manifest
  const declared = Object.keys({ ...dependencies, ...peerDependencies, ...optionalDependencies })
  for (const other of declared.filter(isBarred)) yield `${folder} may not depend on ${other}.`
  for (const bundled of BUNDLED.filter((other) => manifest.devDependencies?.[`@claw/${other}`])) {
    const libraries = JSON.parse(read(join('packages', bundled, 'package.json'))).dependencies
    for (const library of Object.keys(libraries).filter((each) => !declared.includes(each))) {
      yield `${folder} bundles @claw/${bundled}, so it must depend on ${library}.`
    }
    declared.push(`@claw/${bundled}`)
  }
  if (group === 'boards' && !peerDependencies?.['@claw/core']) {
    yield `${folder} must have @claw/core as a peer dependency.`
  }

  const files = readdirSync(join(root, folder, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'))
    .map((file) => join(folder, 'src', file))
  for (const file of files) {
    const source = read(file)
    const targets = ts.preProcessFile(source).importedFiles.map(({ fileName }) => fileName)
    imports.set(
      file,
      targets.flatMap((target) => sourceOf(target, file) ?? []),
    )
    for (const target of targets) {
      const other = /^(@[^/]+\/)?[^/]+/.exec(target)?.[0] ?? target
      if (target.startsWith('.')) {
        const way = relative(folder, join(dirname(file), target))
        if (way.startsWith(`..${sep}`)) yield `${file} reaches outside its package: ${target}`
      } else if (isBarred(other)) yield `${file} may not import ${other}.`
      else if (!other.startsWith('node:') && !declared.includes(other)) {
        yield `${file} imports ${other}, which is not a dependency in its package.json.`
      }
    }
    if (!BOARD_BLIND.includes(name) || file === SWITCHES) continue
    const named = boards.find((board) => source.includes(`@claw/${board}`))
    if (named) yield `${file} names the board @claw/${named}.`
  }
}

const faults = packages.flatMap((subject) => [...faultsOf(subject)])
for (const cycle of cyclesIn(imports)) faults.push(`Import cycle: ${cycle.join(' -> ')}`)
for (const fault of faults) console.error(fault)
if (faults.length === 0) console.log(`Imports run one way in ${packages.length} packages.`)
process.exitCode = faults.length === 0 ? 0 : 1
