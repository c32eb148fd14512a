import { createHash } from 'node:crypto'
import { ClawError, type Files } from '@claw/core'
import { CHUNK_BYTES, damaged, type Opened } from './file-transfer.js'
import type { Rpc } from './rpc.js'

/** The client's files, for a call that runs on the server. `call` is the client's number for it. */
export function borrowFiles(rpc: Rpc, call: number): Files {
  async function transfer<T>(
    path: string,
    opening: object,
    work: (opened: Opened, ask: <R>(step: string, params?: object) => Promise<R>) => Promise<T>,
  ): Promise<T> {
    const ask = <R>(step: string, params?: object) =>
      rpc.request<R>(`claw/file/${step}`, params).catch((error: ClawError) => {
        if (error.code !== 'disconnected') throw error
        throw new ClawError('disconnected', `${path} is on the caller's machine, which has left.`)
      })
    const opened = await ask<Opened>('open', { call, path, ...opening })
    const { handle } = opened
    try {
      return await work(opened, (step, params) => ask(step, { handle, ...params }))
    } finally {
      rpc.notify('claw/file/close', { handle })
    }
  }

  return {
    read: (path, maxBytes) =>
      transfer(path, { maxBytes }, async ({ size = 0, sha256 }, ask) => {
        if (!(size <= maxBytes)) {
          const message = `${path} has ${size} bytes, over the limit of ${maxBytes}.`
          throw new ClawError('invalid_argument', message)
        }
        const content = Buffer.alloc(size)
        const hash = createHash('sha256')
        for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
          const { base64 } = await ask<{ base64: string }>('read', { offset })
          content.write(base64, offset, 'base64')
          hash.update(content.subarray(offset, offset + CHUNK_BYTES))
        }
        if (hash.digest('hex') !== sha256) throw damaged(path)
        return content
      }),

    write: (path, content, { overwrite = false } = {}) =>
      transfer(path, { overwrite }, async (_, ask) => {
        const hash = createHash('sha256')
        for await (const piece of content instanceof Uint8Array ? [content] : content) {
          for (let offset = 0; offset < piece.length; offset += CHUNK_BYTES) {
            const chunk = Buffer.from(piece.subarray(offset, offset + CHUNK_BYTES))
            hash.update(chunk)
            await ask('write', { base64: chunk.toString('base64') })
          }
        }
        return (await ask<{ path: string }>('commit', { sha256: hash.digest('hex') })).path
      }),
  }
}
