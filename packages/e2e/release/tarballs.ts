import { join } from 'node:path'
import { publicPackages, tarballOf } from '../../../scripts/public-packages.js'
import { createShell } from './shell.js'

export const release = join(String(process.env.REPOSITORY), 'release')

/** Each public package, and its file in `release`. */
export const tarballs = publicPackages.map(({ manifest }) => ({
  name: manifest.name,
  file: tarballOf(manifest),
}))

export async function listTarball(file: string): Promise<string[]> {
  const listing = await createShell(release).sh(`tar --list --file ${file}`)
  return listing.split('\n').map((path) => path.replace(/^package\//, ''))
}
