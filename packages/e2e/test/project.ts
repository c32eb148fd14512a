import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { CLAW, createFolder } from '@claw/fixtures'

export const ROOT = join(import.meta.dirname, '../../..')

/** Stands in for an install: the built packages and the repository's tools, linked into `folder`. */
export function linkPackages(folder: string): string {
  const links = {
    '@claw': join(ROOT, 'packages/e2e/node_modules/@claw'),
    '@types': join(ROOT, 'node_modules/@types'),
    vitest: join(ROOT, 'node_modules/vitest'),
    '.bin/claw': CLAW,
    '.bin/tsc': join(ROOT, 'node_modules/typescript/bin/tsc'),
    '.bin/vitest': join(ROOT, 'node_modules/vitest/vitest.mjs'),
  }
  for (const [name, target] of Object.entries(links)) {
    const path = join(folder, 'node_modules', name)
    mkdirSync(dirname(path), { recursive: true })
    symlinkSync(target, path)
  }
  return folder
}

export function copyExample(name: string): string {
  const folder = createFolder()
  cpSync(join(ROOT, 'examples', name), folder, { recursive: true })
  return linkPackages(folder)
}

/** Runs a line as a user would type it in that project. `output` has both streams. */
export function runLine(line: string, cwd: string, added: Record<string, string> = {}) {
  const PATH = [join(cwd, 'node_modules/.bin'), process.env.PATH].join(delimiter)
  const env = { ...process.env, PATH, NO_COLOR: '1', ...added }
  // npx would ask a registry for a command that it does not find.
  const script = line.replace(/^npx /, '')
  return new Promise<{ status: number | null; output: string }>((resolve) => {
    const child = execFile('sh', ['-c', script], { cwd, env }, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, output: stdout + stderr }),
    )
    child.stdin?.end()
  })
}
