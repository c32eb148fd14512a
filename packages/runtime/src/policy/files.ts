// Through `promises`, the CLI loads that part of Node only in a command that uses a file.
import { constants, existsSync, promises as fs, lstatSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ClawError, type Files } from '@claw/core'
import pLimit from 'p-limit'
import type { PolicyTable } from '../config/schema.js'
import { expandHome, type Setup } from '../config/setup.js'
import { isCode } from './code-files.js'
import { explained } from './file-errors.js'

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

/** With every symlink resolved, as far as the path exists. */
function realPath(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path)
  return join(realPath(dirname(path)), basename(path))
}

type FileRules = Pick<PolicyTable, 'files'> & { source: string }

interface FileLimits {
  readonly setup: Setup
  readonly plugins: { readonly entries: readonly { url?: string }[] }
  /** The policy files as they were loaded, and as they are now. Each set must allow a path. */
  readonly policies: { readonly versions: readonly (readonly FileRules[])[] }
  /** The files that a config names for claw to take orders from. */
  readonly protectedFiles: ReadonlySet<string>
}

/** Users' files, as far as policy lets one call reach them. `typedIn` is a person's own folder. */
export function createFiles(
  { setup, plugins, policies, protectedFiles }: FileLimits,
  typedIn?: string,
): Required<Files> {
  const from = (folder: string, path: string) => realPath(resolve(folder, expandHome(path)))

  function checkFolders(path: string, version: readonly FileRules[]): void {
    const { workFolder } = setup
    const stated = version.filter(({ files }) => files)
    // Some hosts start their servers in the root folder, and that must not open the whole disk.
    const byDefault = {
      source: setup.source,
      files: dirname(workFolder) === workFolder ? [] : ['.'],
    }
    for (const { source, files = [] } of stated.length > 0 ? stated : [byDefault]) {
      const folders = files.map((folder) => from(workFolder, folder))
      if (folders.some((folder) => isInside(folder, path))) continue
      const allowed = folders.join(', ') || 'none'
      throw new ClawError(
        'denied',
        `${path} is outside the folders of policy.files in ${source}: ${allowed}.`,
      )
    }
  }

  /** Where claw's home is also the work folder, only claw's own entries in it are closed. */
  function isInHome(path: string): boolean {
    const home = realPath(setup.home)
    if (!isInside(home, path)) return false
    const entry = relative(home, path).split(sep)[0] ?? ''
    return (
      home !== realPath(setup.workFolder) ||
      /^(policy\.toml|audit|hardware|journal|latches|twin|run|.*token.*)$/i.test(entry)
    )
  }

  function isClaws(path: string): boolean {
    const imported = plugins.entries.flatMap(({ url }) =>
      url?.startsWith('file:') ? fileURLToPath(url) : [],
    )
    const named = [
      setup.file ?? [],
      join(setup.home, 'policy.toml'),
      join(setup.home, 'audit'),
      imported,
      [...protectedFiles],
    ].flat()
    return isInHome(path) || named.some((own) => isInside(realPath(own), path))
  }

  function locate(given: string): string {
    const path = from(typedIn ?? setup.workFolder, given)
    if (typedIn === undefined) for (const version of policies.versions) checkFolders(path, version)
    return path
  }

  /** Returns the permissions of the file that would be replaced. */
  function checkReplaceable(path: string, overwrite: boolean): number | undefined {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats && !stats.isFile())
      throw new ClawError('invalid_argument', `${path} is not a plain file.`)
    if (stats && !overwrite) {
      throw new ClawError(
        'invalid_argument',
        `${path} exists. Choose another name, or give overwrite: true (--overwrite).`,
      )
    }
    return stats && stats.mode & 0o777
  }

  function locateWritable(given: string): string {
    const path = locate(given)
    const folder = typedIn ?? setup.workFolder
    // Both names count, since a symlink called main.py makes code of what it leads to.
    if (isClaws(path) || isCode(path, realPath(folder)) || isCode(resolve(folder, given), folder)) {
      throw new ClawError(
        'denied',
        `${path} is, or could be, a config, log or code. No tool may write it. Choose a name such as dump.bin.`,
      )
    }
    return path
  }

  async function replace(path: string, content: Parameters<Files['write']>[1], overwrite: boolean) {
    if (!existsSync(dirname(path)))
      throw new ClawError(
        'invalid_argument',
        `there is no folder ${dirname(path)}. Create it first.`,
      )
    const mode = checkReplaceable(path, overwrite)
    const partial = join(dirname(path), `.claw-${crypto.randomUUID()}.partial`)
    const file = await fs.open(partial, 'wx', mode)
    try {
      // This restores what the umask took away. A FAT drive has no modes, and may refuse.
      if (mode !== undefined) await file.chmod(mode).catch(() => {})
      await fs
        .writeFile(file, content)
        .then(() => file.sync())
        .finally(() => file.close())
      checkReplaceable(path, overwrite)
      await fs.rename(partial, path)
    } finally {
      await fs.rm(partial, { force: true })
    }
  }

  const find = (given: string, maxBytes: number) =>
    explained(given, async () => {
      const path = locate(given)
      if (typedIn === undefined && isInHome(path)) {
        throw new ClawError('denied', `${path} is claw's own, and no tool may read it.`)
      }
      const stats = await fs.stat(path)
      if (!stats.isFile()) throw new ClawError('invalid_argument', `${path} is not a plain file.`)
      if (stats.size > maxBytes) {
        const message = `${path} has ${stats.size} bytes, over the limit of ${maxBytes}.`
        throw new ClawError('invalid_argument', message)
      }
      await fs.access(path, constants.R_OK)
      return path
    })

  return {
    find,

    async read(given, maxBytes) {
      const path = await find(given, maxBytes)
      return explained(given, () => fs.readFile(path))
    },

    write: (given, content, { overwrite = false } = {}) =>
      explained(given, async () => {
        const path = locateWritable(given)
        await replace(path, content, overwrite)
        return path
      }),

    open: (given, { overwrite = false } = {}) =>
      explained(given, async () => {
        const path = locateWritable(given)
        // A read-only file would be emptied, keep its mode, and then not open.
        if (existsSync(path)) await fs.access(path, constants.W_OK)
        await replace(path, new Uint8Array(), overwrite)
        const file = await fs.open(
          path,
          constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW,
        )
        const inTurn = pLimit(1)
        return {
          path,
          append: (content) => explained(given, () => inTurn(() => file.appendFile(content))),
          close: () => explained(given, () => inTurn(() => file.close())),
        }
      }),
  }
}
