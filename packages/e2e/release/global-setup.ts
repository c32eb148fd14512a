import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { root } from '../../../scripts/public-packages.js'
import { createShell } from './shell.js'

/** Together they are 300 MB, which `npm start` and an install from git should not pay for. */
const PROGRAMS = [
  '@arethetypeswrong/cli@0.18.5',
  '@modelcontextprotocol/inspector@2.12.0',
  '@oven/bun-linux-x64-baseline@1.4.5',
  'pnpm@10.34.10',
  'yarn@1.22.22',
  'publint@0.3.25',
  'verdaccio@6.8.0',
]

/** Commits the working tree as a new repository, and packs that, so this checkout is left alone. */
async function packCopy(repository: string): Promise<void> {
  const listed = await createShell(root).sh('git ls-files -z --cached --others --exclude-standard')
  for (const file of listed.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(repository, file))
  }
  await createShell(repository).sh(`
    git init --quiet --initial-branch main
    git add --all
    git -c commit.gpgsign=false commit --quiet --message 'The working tree'
    mkdir release packages/core/dist
    touch release/claw-core-stale.tgz packages/core/dist/stale.js
    npm run pack`)
}

/** Tests, and the commands that they run, find the results in $REPOSITORY and $PROGRAMS. */
export default async function setup() {
  const scratch = mkdtempSync(join(tmpdir(), 'claw-release-'))
  const tearDown = () => rmSync(scratch, { recursive: true, force: true })
  const [repository, programs] = [join(scratch, 'claw'), join(scratch, 'programs')]
  Object.assign(process.env, { REPOSITORY: repository, PROGRAMS: programs })
  mkdirSync(programs)
  const outcomes = await Promise.allSettled([
    packCopy(repository),
    createShell(programs).sh(`npm install --prefix . --ignore-scripts ${PROGRAMS.join(' ')}`),
  ])
  const failed = outcomes.find((outcome) => outcome.status === 'rejected')
  if (!failed) return tearDown
  tearDown()
  throw failed.reason
}
