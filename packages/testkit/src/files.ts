import { appendFileSync } from 'node:fs'
import { readFile, stat, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { ClawError, type Files } from '@claw/core'

const write: Files['write'] = async (path, content, { overwrite = false } = {}) => {
  await writeFile(path, content, { flag: overwrite ? 'w' : 'wx' })
  return resolve(path)
}

/** This machine's files, with no policy. */
export const files: Files = {
  async read(path, maxBytes) {
    if ((await stat(path)).size <= maxBytes) return readFile(path)
    throw new ClawError('invalid_argument', `${path} is over the limit of ${maxBytes} bytes.`)
  },
  write,
  async open(given, options) {
    const path = await write(given, new Uint8Array(), options)
    return { path, append: async (content) => appendFileSync(path, content), close: async () => {} }
  },
}
