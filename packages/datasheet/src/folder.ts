import { randomUUID } from 'node:crypto'
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { ClawError, limits, nearest } from '@claw/core'
import pLimit from 'p-limit'

export interface SavedFile {
  name: string
  path: string
  bytes: number
}

export const MAX_BYTES = 64 * 1024 * 1024
const PDF = /\.pdf$/i
/** At four bytes a character, a name still fits every file system. */
const LONGEST_NAME = 60
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i
/** Leaves room in a result's output for what goes around the text. */
export const TEXT_CHARACTERS = limits.outputCharacters - 1000

/** A name for a new file, which is the same on every system and can lead out of no folder. */
export function safeName(wanted: string): string {
  const words = wanted
    .normalize('NFKC')
    .replace(PDF, '')
    .match(/[\p{L}\p{N}][\p{L}\p{N}_.+-]*/gu)
  const stem = Array.from(words?.join('-') ?? '')
    .slice(0, LONGEST_NAME)
    .join('')
  if (!stem)
    throw new ClawError('invalid_argument', 'give a "name" with letters or digits, such as BME280.')
  return `${stem.replace(WINDOWS_DEVICE, '$&_')}.pdf`
}

/** What is left of a name without its case, spaces and punctuation. */
const essence = (name: string) =>
  name
    .normalize('NFKC')
    .replace(PDF, '')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

export const describeSize = (bytes: number) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${+(bytes / 2 ** 20).toFixed(1)} MiB`

export function describeFiles(files: SavedFile[]): string {
  const text = files.map(({ name, bytes }) => `${name} (${describeSize(bytes)})`).join('\n')
  if (text.length <= TEXT_CHARACTERS / 2) return text
  const shown = text.slice(0, text.lastIndexOf('\n', TEXT_CHARACTERS / 2))
  return `${shown}\n${files.length} files in all. Use search to find one.`
}

/** The file appears whole or not at all. */
export async function writeWhole(path: string, content: Uint8Array | string): Promise<void> {
  const temporary = join(dirname(path), `.${randomUUID()}.part`)
  await mkdir(dirname(path), { recursive: true })
  try {
    await writeFile(temporary, content, { flush: true })
    await rename(temporary, path)
  } finally {
    await rm(temporary, { force: true })
  }
}

/** The saved PDFs. A name is only ever matched against the listing, so it is never a path. */
export class DatasheetFolder {
  /** One save at a time, or two of one name would each find it free. */
  static readonly #inTurn = pLimit(1)
  readonly path: string

  constructor(home: string) {
    this.path = join(home, 'hardware', 'datasheets')
  }

  async list(): Promise<SavedFile[]> {
    const names = await readdir(this.path).catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? [] : Promise.reject(error),
    )
    const files: SavedFile[] = []
    for (const name of names.filter((entry) => PDF.test(entry) && !entry.startsWith('.')).sort()) {
      const path = join(this.path, name)
      const stats = await stat(path).catch(() => undefined)
      if (stats?.isFile()) files.push({ name, path, bytes: stats.size })
    }
    return files
  }

  async matching(part: string): Promise<SavedFile[]> {
    const wanted = essence(part)
    return (await this.list()).filter(({ name }) => wanted && essence(name).includes(wanted))
  }

  /** By its name, however that is typed, or by a part of it that no other file has. */
  async find(wanted: string): Promise<SavedFile> {
    const partial = await this.matching(wanted)
    const whole = partial.filter(({ name }) => essence(name) === essence(wanted))
    const exact = whole.filter(({ name }) => name === wanted)
    const [file, ...others] = [exact, whole].find((files) => files.length > 0) ?? partial
    if (file && others.length === 0) return file
    if (file) {
      const names = describeFiles([file, ...others])
      throw new ClawError(
        'invalid_argument',
        `"${wanted}" fits several datasheets. Name one:\n${names}`,
      )
    }
    const guess = nearest(
      wanted,
      (await this.list()).map(({ name }) => name),
    )
    throw new ClawError(
      'invalid_argument',
      `no saved datasheet is named "${wanted}". ${guess ? `The nearest is ${guess}. ` : ''}` +
        `Download it, or put the PDF in ${this.path}`,
    )
  }

  /** Never replaces a file. Saving the same bytes again does nothing. */
  save(name: string, content: Buffer): Promise<SavedFile> {
    return DatasheetFolder.#inTurn(async () => {
      const twin = (await this.list()).find(
        (file) => file.name.toLowerCase() === name.toLowerCase(),
      )
      if (!twin) {
        await writeWhole(join(this.path, name), content)
        return { name, path: join(this.path, name), bytes: content.length }
      }
      if (twin.bytes === content.length && content.equals(await readFile(twin.path))) return twin
      throw new ClawError(
        'invalid_argument',
        `another file is saved as ${twin.name}. Give this one another "name".`,
      )
    })
  }
}
