import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { defineConfig } from 'tsup'

/** What every command loads, and its licence file. Other libraries load when they are needed. */
const BUNDLED = {
  commander: 'LICENSE',
  'fastest-levenshtein': 'LICENSE.md',
  // These two are ES modules only, whose default export CommonJS would not find.
  'p-limit': 'license',
  'yocto-queue': 'license',
  'smol-toml': 'LICENSE',
}

const require = createRequire(import.meta.url)
const notices = Object.entries(BUNDLED).map(([name, file]) => {
  const paths = [process.cwd(), dirname(require.resolve('p-limit'))]
  const path = require.resolve(name, { paths }).replace(new RegExp(`(.*${name}).*`), `$1/${file}`)
  return `/*! ${name}\n\n${readFileSync(path, 'utf8')}*/`
})

/**
 * One CommonJS file, from the sources of claw's own packages. As separate ES modules, they would
 * take nearly half as long again to start.
 */
export default defineConfig({
  entry: ['src/main.ts'],
  format: 'cjs',
  target: 'node20',
  tsconfig: '../../tsconfig.json',
  noExternal: [/^@claw\/(?!(agent|fleet|ui)$)/, ...Object.keys(BUNDLED)],
  footer: { js: notices.join('\n') },
  removeNodeProtocol: false,
  shims: true,
  // Names stay, so that a crash's stack can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  esbuildOptions(options) {
    options.legalComments = 'none'
    options.lineLimit = 200
  },
  clean: true,
})
