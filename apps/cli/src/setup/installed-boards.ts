import { join } from 'node:path'
import { arg } from '@claw/core'
import { attempt, list, type Machine, read } from './machine.js'

/** These values end up in a udev rule that `doctor` offers as a shell command. */
const matching = (pattern: RegExp, example: string) =>
  arg
    .string()
    .map((text, refuse) => (pattern.test(text) ? text : refuse(`write it like "${example}".`)))

const entry = arg.object({
  name: arg.string(),
  usb: arg
    .list(matching(/^[\da-f]{4}:[\da-f]{4}$/i, '0403:6001').map((id) => id.toLowerCase()))
    .optional(),
  node: matching(/^\w[\w.-]*\*?$/, 'hidraw*').optional(),
  rawUsb: arg.boolean().optional(),
  exclusive: arg.boolean().optional(),
})

const declaration = arg.object({ hardware: arg.list(entry) })

/** An installed package whose package.json has `claw.hardware`. */
export interface InstalledBoard {
  plugin: string
  /** The packages of claw's that it depends on. */
  builtOn: string[]
  hardware: ReturnType<typeof entry.parse>[]
  /** What is wrong with its declaration, which is then not used. */
  mistake?: string
}

function listPackages(machine: Machine, folder: string): string[] {
  return list(machine, folder).flatMap((name) =>
    name.startsWith('@') ? list(machine, folder, name).map((own) => `${name}/${own}`) : name,
  )
}

function readBoard(machine: Machine, plugin: string, folder: string): InstalledBoard[] {
  const manifest = attempt(() => JSON.parse(read(machine, folder, 'package.json')))
  const hardware = manifest?.claw?.hardware
  if (hardware === undefined) return []
  const builtOn = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
    (name) => name.startsWith('@claw/'),
  )
  try {
    return [{ plugin, builtOn, ...declaration.parse({ hardware }) }]
  } catch (error) {
    const { path = [], message } = error as Error & { path?: unknown[] }
    const mistake = `Its package.json has a mistake in ${['claw', ...path].join('.')}: ${message}`
    return [{ plugin, builtOn, hardware: [], mistake }]
  }
}

/** Reads each package's package.json, and runs none of its code. The nearest copy wins. */
export function findInstalledBoards(machine: Machine): InstalledBoard[] {
  const folders = new Map<string, string>()
  for (const folder of machine.packageFolders) {
    for (const name of listPackages(machine, folder)) {
      if (!folders.has(name)) folders.set(name, join(folder, name))
    }
  }
  return [...folders].flatMap(([name, folder]) => readBoard(machine, name, folder))
}
