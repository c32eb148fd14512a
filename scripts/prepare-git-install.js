// npm installs only the root package from git. So this builds every public package into the root's
// dist/node_modules, where they find each other, and the root's dependencies above them.
import { execSync } from 'node:child_process'
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { publicPackages, root } from './public-packages.js'

// pnpm runs `prepare` too, as it sets up a checkout, which has no use for this.
if (basename(process.env.npm_execpath ?? '').includes('pnpm')) process.exit()

// Several packages bundle this private one, and npm does not link a pnpm workspace.
const image = join(root, 'node_modules', '@claw', 'image')
rmSync(image, { force: true })
mkdirSync(dirname(image), { recursive: true })
symlinkSync(join(root, 'packages', 'image'), image, 'junction')

const modules = join(root, 'dist', 'node_modules')
rmSync(modules, { recursive: true, force: true })
for (const { folder, manifest } of publicPackages) {
  execSync(manifest.scripts.build, { cwd: folder })
  for (const file of ['package.json', ...manifest.files]) {
    cpSync(join(folder, file), join(modules, manifest.name, file), { recursive: true })
  }
}
