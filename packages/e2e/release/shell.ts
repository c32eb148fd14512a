import { execFile } from 'node:child_process'
import { mkdtempSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'

const DEADLINE_MS = 600_000
const REGISTRY_SETTING = /^npm_config_(userconfig|cache|registry|cafile|nodedir|.*proxy)$/i
const OF_THIS_RUN = /^(npm_|XDG_|CLAW_|VITEST|NODE_(PATH|ENV)$|INIT_CWD$)/i

const IDENTITY = {
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@localhost',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@localhost',
}

/** The environment of a fresh terminal: nothing of this checkout, but the way to npm's registry. */
function freshEnvironment() {
  const kept = Object.entries(process.env).filter(
    ([name]) => REGISTRY_SETTING.test(name) || !OF_THIS_RUN.test(name),
  )
  const path = String(process.env.PATH).split(delimiter)
  return {
    npm_config_userconfig: join(homedir(), '.npmrc'),
    npm_config_cache: join(homedir(), '.npm'),
    ...Object.fromEntries(kept),
    ...IDENTITY,
    PATH: path.filter((folder) => !folder.includes('node_modules')).join(delimiter),
    NO_COLOR: '1',
  }
}

/** Runs bash in a folder, and returns the trimmed stdout. A failure rejects with all of the output. */
export function createShell(folder: string, variables: Record<string, string> = {}) {
  const env = { ...freshEnvironment(), ...variables }
  const sh = (command: string): Promise<string> =>
    new Promise((resolve, reject) => {
      const options = { cwd: folder, env, timeout: DEADLINE_MS, maxBuffer: 2 ** 26 }
      execFile('bash', ['-ec', command], options, (error, stdout) =>
        error ? reject(new Error(`${error.message}${stdout}`)) : resolve(stdout.trim()),
      ).stdin?.end()
    })
  return { folder, env, sh }
}

export type Shell = ReturnType<typeof createShell>

/**
 * A new user: an empty folder and an empty home. What they install there is on their PATH, since
 * `npx claw` would fetch a stranger's package if an install had failed.
 */
export function createNewUser(variables: Record<string, string> = {}): Shell {
  const [folder, HOME] = ['bench', 'home'].map((name) => mkdtempSync(join(tmpdir(), name)))
  const programs = [folder, process.env.PROGRAMS].map((place) => `${place}/node_modules/.bin`)
  const bun = `${process.env.PROGRAMS}/node_modules/@oven/bun-linux-x64-baseline/bin`
  const PATH = [...programs, bun, freshEnvironment().PATH].join(delimiter)
  return createShell(folder, { HOME, PATH, ...variables })
}
