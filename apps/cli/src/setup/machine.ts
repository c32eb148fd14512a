import {
  accessSync,
  constants,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/** What `init` and `doctor` look at. Looking opens no device. */
export interface Machine {
  /** The folder that holds dev, sys, proc and etc. */
  root: string
  /** Where packages are installed, nearest first. */
  packageFolders: string[]
  /** Whether this user may read and write the file. */
  mayOpen(file: string): boolean
  isInstalled(packageName: string): boolean
}

/** Files of /proc and /sys come and go, and many are closed to this user. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

/** Each node_modules that an `import` in this file would search. */
function packageFoldersOf(file: string): string[] {
  const folder = dirname(file)
  return folder === file ? [] : [join(folder, 'node_modules'), ...packageFoldersOf(folder)]
}

/** Packages are found as the runtime finds them: from the config's folder, then from claw's own. */
export function thisMachine(configFile: string): Machine {
  const packageFolders = [configFile, fileURLToPath(import.meta.url)].flatMap(packageFoldersOf)
  return {
    root: '/',
    packageFolders,
    mayOpen: (file) => attempt(() => accessSync(file, constants.R_OK | constants.W_OK) ?? 1) === 1,
    isInstalled: (name) => packageFolders.some((folder) => existsSync(join(folder, name))),
  }
}

export const list = ({ root }: Machine, ...path: string[]): string[] =>
  attempt(() => readdirSync(resolve(root, ...path)).sort()) ?? []

export const read = ({ root }: Machine, ...path: string[]): string =>
  attempt(() => readFileSync(resolve(root, ...path), 'utf8').trim()) ?? ''

/** The group whose members may use this device node, unless that is root's or there is none. */
export function findGroup(machine: Machine, node: string): string | undefined {
  const file = attempt(() => statSync(join(machine.root, node)))
  if (!file || !(file.mode & constants.S_IWGRP)) return undefined
  const groups = read(machine, 'etc/group').split('\n')
  const [name] =
    groups.map((line) => line.split(':')).find(([, , id]) => id === `${file.gid}`) ?? []
  return name === 'root' ? undefined : name
}

/** For each device node that another process has open, that process. */
export function findHolders(machine: Machine): Map<string, { pid: string; name: string }> {
  const holders = new Map<string, { pid: string; name: string }>()
  for (const pid of list(machine, 'proc')) {
    if (!/^\d+$/.test(pid) || pid === `${process.pid}`) continue
    for (const fd of list(machine, 'proc', pid, 'fd')) {
      const node = attempt(() => readlinkSync(join(machine.root, 'proc', pid, 'fd', fd)))
      if (!node?.startsWith('/dev/') || holders.has(node)) continue
      holders.set(node, { pid, name: read(machine, 'proc', pid, 'comm') })
    }
  }
  return holders
}
