import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ClawError } from '@claw/core'
import manifest from '../package.json' with { type: 'json' }

const TEMPLATE = new URL('../template/', import.meta.url)

/** What every kind has, and its source. npm would obey these two names as it packs claw. */
const SHARED_FILES = {
  '.gitignore': 'gitignore',
  'package.json': 'package.template.json',
  'tsconfig.json': 'tsconfig.json',
}

/** For each folder of the template: its sources, the packages that its tests need, and a first command. */
export const KINDS = {
  board: {
    sources: ['hardware'],
    packages: ['core', 'testkit'],
    firstCommand: 'gpio write OUT0 high --yes',
  },
  driver: {
    sources: ['bench'],
    packages: ['core', 'runtime', 'sim', 'chips'],
    firstCommand: 'sensor read --name probe',
  },
  capability: {
    sources: ['board', 'capability', 'tools'],
    packages: ['core', 'runtime', 'testkit'],
    firstCommand: 'my_board_set 1 50 --yes',
  },
}

export type Kind = keyof typeof KINDS

const PREFIX = 'claw-plugin-'
/** It leaves room for the rest of a tool's name, which hosts cut at 64 characters. */
const LONGEST_NAME = 32

/** The board type in a name, which must also serve as a folder, a package and a tool's prefix. */
function toBoardType(name: string): string {
  const type = name.startsWith(PREFIX) ? name.slice(PREFIX.length) : name
  if (type.length <= LONGEST_NAME && /^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(type)) return type
  const rule = `Use up to ${LONGEST_NAME} lower-case letters, digits and dashes, with a letter first`
  const shown = JSON.stringify(name.slice(0, 2 * LONGEST_NAME))
  throw new ClawError('invalid_argument', `${shown} cannot name a plugin. ${rule}: relay-hat.`)
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw code === 'EEXIST'
      ? new ClawError(
          'invalid_argument',
          `${folder} exists, and was left as it is. Choose another name.`,
        )
      : new ClawError(
          'permission',
          `${folder} cannot be made (${code}). Work in a folder that you can write to.`,
        )
  }
}

function filesOf(kind: Kind): [file: string, source: string][] {
  const sources = [...KINDS[kind].sources, 'index.test', 'index'].map((name) => `src/${name}.ts`)
  const own = ['README.md', 'claw.toml', ...sources]
  return Object.entries({
    ...SHARED_FILES,
    ...Object.fromEntries(own.map((file) => [file, `${kind}/${file}`])),
  })
}

function withDevDependencies(text: string, names: string[]): string {
  const { devDependencies, ...rest } = JSON.parse(text)
  const added = Object.fromEntries(names.map((name) => [`@claw/${name}`, `^${manifest.version}`]))
  const all = { ...rest, devDependencies: { ...added, ...devDependencies } }
  return `${JSON.stringify(all, null, 2)}\n`
}

/** Writes the template into a new folder of that name in `parent`. */
export function writePlugin(name: string, parent: string, kind: Kind = 'board') {
  const type = toBoardType(name)
  const values: Record<string, string> = {
    'my-board': type,
    my_board: type.replaceAll('-', '_'),
    CLAW_VERSION: manifest.version,
  }
  const placeholders = new RegExp(Object.keys(values).join('|'), 'g')
  const fill = (text: string) => text.replace(placeholders, (found) => values[found] ?? found)
  const { packages, firstCommand } = KINDS[kind]
  const folder = join(parent, name)
  const files = filesOf(kind)
  makeFolder(folder)
  for (const [file, source] of files) {
    const text = fill(readFileSync(new URL(source, TEMPLATE), 'utf8'))
    const path = join(folder, file)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, file === 'package.json' ? withDevDependencies(text, packages) : text)
  }
  const steps = [
    `cd ${name}`,
    `node "$CLAW/release/add.mjs" --dev ${packages.join(' ')} cli`,
    'npm test',
    `npx claw ${fill(firstCommand)}`,
  ]
  return { name: PREFIX + type, folder, files: files.map(([file]) => file), kind, steps }
}
