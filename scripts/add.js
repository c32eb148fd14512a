// Installs claw's packages from the tarballs beside this file, with every claw package that they
// need. `npm run pack` copies it to release/add.mjs.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

/** Each package manager, and the lock file by which it is known. */
const MANAGERS = {
  pnpm: 'pnpm-lock.yaml',
  yarn: 'yarn.lock',
  bun: 'bun.lock',
  npm: 'package-lock.json',
}

/** @type {Record<string, { file: string, needs: string[] }>} */
const packages = JSON.parse(readFileSync(join(import.meta.dirname, 'packages.json'), 'utf8'))

const USAGE = `Usage: node add.mjs NAME... [--dev] [--global] [--with npm|pnpm|yarn|bun]
Names: ${Object.keys(packages).join(' ').replaceAll('@claw/', '')}`

/**
 * @param {string} cause
 * @returns {never}
 */
function refuse(cause) {
  console.error(`${cause}\n${USAGE}`)
  process.exit(2)
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: { dev: { type: 'boolean' }, global: { type: 'boolean' }, with: { type: 'string' } },
    })
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message)
  }
}

/**
 * Unlike npm, the others look in the registry for a tarball's dependencies, even if they are given
 * those too. All three read `resolutions`.
 * @param {Record<string, string>} specs
 */
function pin(specs) {
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'))
  manifest.resolutions = { ...manifest.resolutions, ...specs }
  writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`)
}

const { values: flags, positionals } = readArguments()
if (positionals.length === 0) refuse('Name a package to install.')

const found = Object.entries(MANAGERS).find(([, lockFile]) => existsSync(lockFile))?.[0]
const manager = flags.with ?? (flags.global ? 'npm' : (found ?? 'npm'))
if (!Object.hasOwn(MANAGERS, manager)) refuse(`--with: "${manager}" is not a package manager.`)
if (flags.global && manager !== 'npm') refuse('--global works only with npm.')

/** @type {Record<string, string>} */
const specs = {}
const names = new Set(positionals.map((name) => `@claw/${name.replace('@claw/', '')}`))
for (const name of names) {
  const { file, needs } = packages[name] ?? refuse(`There is no package ${name}.`)
  specs[name] = `file:${join(import.meta.dirname, file)}`
  for (const needed of needs) names.add(needed)
}

// With no package.json here, a package manager would install into a parent folder that has one.
if (!flags.global && !existsSync('package.json')) writeFileSync('package.json', '{}\n')
if (manager !== 'npm') pin(specs)
// Yarn 1 would take the newest, and then refuse it on Node 20.
if (manager === 'yarn' && names.has('@claw/mcp')) pin({ '@hono/node-server': '~2.1.13' })

// npm looks in the registry for whatever a package needs and is not installed yet.
// A package.json that asks for a claw package by version, as a new plugin's does, needs all at once.
const asksByVersion = () =>
  /"@claw\/[^"]+":\s*"(?!file:)/.test(readFileSync('package.json', 'utf8'))
const inStages = manager === 'npm' && !flags.global && !asksByVersion()
const stageOf = (/** @type {string} */ name) => (inStages ? depthOf(name) : 0)
for (const stage of new Set([...names].map(stageOf).sort())) {
  install([...names].filter((name) => stageOf(name) === stage))
}

/**
 * 0 for a package that needs no other, and otherwise one more than the deepest that it needs.
 * @param {string} name
 * @returns {number}
 */
function depthOf(name) {
  return Math.max(-1, ...(packages[name]?.needs ?? []).map(depthOf)) + 1
}

/** @param {string[]} wanted */
function install(wanted) {
  const words = [
    'add',
    ...(flags.dev ? ['-D'] : []),
    ...(flags.global ? ['--global'] : []),
    ...wanted.map((name) => `${name}@${specs[name]}`),
  ]
  // On Windows a package manager is a .cmd file, which only a shell can start.
  const shell = process.platform === 'win32'
  const quoted = shell ? words.map((word) => `"${word}"`) : words
  const { status, error } = spawnSync(manager, quoted, { stdio: 'inherit', shell })
  if (error) refuse(`${manager} did not start: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
}
