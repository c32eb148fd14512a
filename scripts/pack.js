// Writes each public package's tarball to release/, from a build that starts with nothing.
import { spawnSync } from 'node:child_process'
import { copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { needsOf, publicPackages, root, tarballOf } from './public-packages.js'
import { stageStandaloneCli } from './standalone-cli.js'

const release = join(root, 'release')
const filters = publicPackages.map(({ manifest }) => `--filter=${manifest.name}`).join(' ')

/**
 * Shows a command's output only if it fails, and then ends.
 * @param {string} command
 */
function run(command) {
  const { status, stdout, stderr } = spawnSync(command, {
    cwd: root,
    shell: true,
    encoding: 'utf8',
  })
  if (status === 0) return
  console.error(stdout + stderr)
  process.exit(1)
}

console.error(`Building and packing ${publicPackages.length} packages.`)

// A build leaves the output of deleted sources in dist, and turbo's cache would bring it back.
for (const folder of [release, ...publicPackages.map(({ folder }) => join(folder, 'dist'))]) {
  rmSync(folder, { recursive: true, force: true })
}
run('node scripts/turbo.js build types --force')

// pnpm turns the workspace: ranges into versions, and adds the root's LICENSE.
run(`pnpm ${filters} pack --pack-destination release`)

const stage = join(release, 'cli')
stageStandaloneCli(stage)
run('npm pack ./release/cli --pack-destination release --ignore-scripts')
rmSync(stage, { recursive: true })

const index = publicPackages.map(({ manifest }) => [
  manifest.name,
  { file: tarballOf(manifest), needs: manifest.name === '@claw/cli' ? [] : needsOf(manifest) },
])
writeFileSync(join(release, 'packages.json'), JSON.stringify(Object.fromEntries(index), null, 2))
copyFileSync(join(root, 'scripts', 'add.js'), join(release, 'add.mjs'))
for (const file of readdirSync(release)) console.log(join('release', file))
