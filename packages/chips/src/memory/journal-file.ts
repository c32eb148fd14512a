import { mkdir, open, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { arg, ClawError, toHex } from '@claw/core'

const FORMAT_VERSION = 1

/** One sector, as it should be once its write is complete. */
export interface Entry {
  /** A hash of other parts of the chip, which the write does not touch meanwhile. */
  witness: string
  bytes: Uint8Array
}

/** The file appears whole or not at all, and is on the disk when this returns. */
export async function saveEntry(path: string, { witness, bytes }: Entry): Promise<void> {
  const text = JSON.stringify({ v: FORMAT_VERSION, witness, hex: toHex(bytes) })
  try {
    await mkdir(dirname(path), { recursive: true })
    await writeFile(`${path}.partial`, text, { mode: 0o600, flush: true })
    await rename(`${path}.partial`, path)
    // The host may share its power with the chip. Windows cannot open a folder to sync it.
    if (process.platform === 'win32') return
    const folder = await open(dirname(path))
    await folder.sync().finally(() => folder.close())
  } catch (error) {
    throw new ClawError(
      'permission',
      `a sector is not erased until it is in the journal, and ${path} cannot be written: ` +
        `${ClawError.from(error).message}. Free some space, or make the folder writable.`,
    )
  }
}

/** `sizes` are the lengths that its sector may have. */
export async function loadEntry(path: string, sizes: number[]): Promise<Entry> {
  try {
    const { v, witness, hex } = JSON.parse(await readFile(path, 'utf8'))
    if (v !== FORMAT_VERSION) throw new Error(`its format is not version ${FORMAT_VERSION}`)
    const bytes = arg.bytes({ max: Math.max(...sizes) }).parse(hex)
    if (!sizes.includes(bytes.length)) throw new Error(`it has ${bytes.length} bytes`)
    return { witness: arg.string().parse(witness), bytes }
  } catch (error) {
    throw new ClawError(
      'unsupported',
      `${path} holds a sector from an interrupted write, and cannot be read ` +
        `(${ClawError.from(error).message}). Use the claw that wrote it, or move it away.`,
    )
  }
}
