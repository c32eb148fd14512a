import { createHash } from 'node:crypto'
import { open } from 'node:fs/promises'
import type { Files } from '@claw/core'
import { CHUNK_BYTES } from './file-transfer.js'

/** A file that the other end reads chunk by chunk. If it changes meanwhile, the hash shows that. */
export interface Reading {
  size: number
  sha256: string
  chunkAt(offset: number): Promise<Buffer>
}

async function readChunk(path: string, position: number): Promise<Buffer> {
  const file = await open(path)
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
  const { bytesRead } = await file.read(chunk, { position }).finally(() => file.close())
  return chunk.subarray(0, bytesRead)
}

/** Only files that have no path on this machine are held in memory. */
async function openChunks(files: Files, path: string, maxBytes: number) {
  const found = await files.find?.(path, maxBytes)
  if (found) return (offset: number) => readChunk(found, offset)
  const content = await files.read(path, maxBytes)
  return async (offset: number) => Buffer.from(content.subarray(offset, offset + CHUNK_BYTES))
}

export async function startReading(files: Files, path: string, maxBytes: number): Promise<Reading> {
  const chunkAt = await openChunks(files, path, maxBytes)
  const hash = createHash('sha256')
  for (let size = 0; ; ) {
    const chunk = await chunkAt(size)
    hash.update(chunk)
    size += chunk.length
    if (chunk.length === 0 || size > maxBytes) return { size, sha256: hash.digest('hex'), chunkAt }
  }
}
