import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { init, parse } from 'es-module-lexer'
import { defineConfig, type Options } from 'tsup'
import { fastSpread } from '../../scripts/fast-spread.js'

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

/** Sends each `import()` through bin/import.js, which says why. The lexer skips those in strings. */
async function redirectImports(bundle: string): Promise<{ code: string }> {
  await init
  const code = parse(bundle)[0].reduceRight(
    (text, { ss: start, d: bracket }) =>
      bracket < 0
        ? text
        : `${text.slice(0, start)}require("../bin/import.js")${text.slice(bracket)}`,
    bundle,
  )
  return { code }
}

/** esbuild leaves other characters in patterns, and one makes V8 store the whole file in UTF-16. */
function toAscii(bundle: string): { code: string } {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return { code: bundle.replace(/[\u0080-\uffff]/g, escaped) }
}

/** Commander loads `child_process` for subcommands that are programs, and claw has none. */
const withoutSubprograms: NonNullable<Options['esbuildPlugins']>[number] = {
  name: 'without-subprograms',
  setup(build) {
    build.onResolve({ filter: /^node:child_process$/ }, ({ importer, path }) =>
      /node_modules.commander/.test(importer) ? { path, namespace: 'unused' } : undefined,
    )
    build.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: '' }))
  },
}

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
  esbuildPlugins: [withoutSubprograms],
  plugins: [
    fastSpread,
    { name: 'redirect-imports', renderChunk: redirectImports },
    { name: 'ascii', renderChunk: toAscii },
  ],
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
