import type { Hash } from 'node:crypto'

/** `node:crypto` is slow to load, and most commands hash nothing. */
export const createSha256 = (): Hash => process.getBuiltinModule('node:crypto').createHash('sha256')
