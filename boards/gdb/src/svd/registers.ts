import { readFile, stat } from 'node:fs/promises'
import { ClawError, type DeviceRegisters, printable, type Register } from '@claw/core'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { memoryTarget } from '../capability.js'
import { parseSvd } from './parse.js'

const MAX_FILE_BYTES = 32 * 1024 * 1024

const rangeOf = ({ address, bytes = 4 }: Register) => ({ address, len: bytes })

async function readSvd(path: string): Promise<Register[]> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error('it is over 32 MiB')
    return await parseSvd(legacyHookDecode(await readFile(path)))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    const why = code === 'ENOENT' ? 'there is no such file' : printable(message).replace(/\.$/, '')
    throw new ClawError('invalid_config', `svd: ${path}: ${why}.`)
  }
}

/** The registers of a CMSIS-SVD file, reached through the debug capability. */
export function createSvdRegisters(path: string): DeviceRegisters {
  let loaded: Register[] | undefined
  return {
    load: async () => (loaded ??= await readSvd(path)),
    read: async (register, send) =>
      (await send({ name: 'debug.read', params: rangeOf(register) })).bytes,
    async write({ address }, bytes, send) {
      await send({ name: 'debug.write', params: { address, bytes } })
    },
    target: (register) => memoryTarget(rangeOf(register)),
  }
}
