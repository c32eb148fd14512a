import { ClawError, type Files } from '@claw/core'
import type { Plan } from './step.js'

/** The largest file that any tool writes to hardware. */
const MAX_BYTES = 256 * 1024 * 1024

async function sha256(bytes: Uint8Array): Promise<string> {
  // This one runs off the thread that owns the timers.
  return Buffer.from(
    await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>),
  ).toString('hex')
}

/** The hash of each file that the plans will read, and the words for the person who is asked. */
export async function examineFiles(plans: readonly Plan[], files: Files) {
  const hashes = new Map<string, string>()
  const texts = new Map<string, string>()
  for (const path of new Set(
    plans.flatMap(({ steps }) => steps.flatMap((step) => step.files ?? [])),
  )) {
    const bytes = await files.read(path, MAX_BYTES)
    hashes.set(path, await sha256(bytes))
    texts.set(path, `${bytes.length} bytes, SHA-256 ${hashes.get(path)}`)
  }
  return { hashes, texts }
}

/** Files that refuse to return other bytes than those that a person said yes to. */
export const asApproved = (files: Files, hashes: ReadonlyMap<string, string>): Files => ({
  ...files,
  // A file that is read by its path would escape the check of its hash.
  find: undefined,
  async read(path, maxBytes) {
    const bytes = await files.read(path, maxBytes)
    if (!hashes.has(path) || hashes.get(path) === (await sha256(bytes))) return bytes
    throw new ClawError('denied', `${path} has changed since it was approved. Make the call again.`)
  },
})
