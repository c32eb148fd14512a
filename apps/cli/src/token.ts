import { randomBytes } from 'node:crypto'
import { existsSync, linkSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { ClawError } from '@claw/core'

const TOKEN_BYTES = 32
const OTHERS_BITS = 0o077

/** One of the HTTP server's tokens, and where a person finds it. It is made once, and never printed. */
export function loadToken(variable: string, file: string): { token: string; source: string } {
  const given = process.env[variable]?.trim()
  if (given) return { token: given, source: variable }

  if (!existsSync(file)) create(file)
  const token = readFileSync(file, 'utf8').trim()
  const fault = statSync(file).mode & OTHERS_BITS ? 'is open to other users' : !token && 'is empty'
  if (fault)
    throw new ClawError('invalid_config', `${file} ${fault}. Remove it to get a new token.`)
  return { token, source: file }
}

/** The file appears whole, and of two servers that start at once, both use the first one's. */
function create(file: string): void {
  const draft = `${file}.${process.pid}`
  writeFileSync(draft, `${randomBytes(TOKEN_BYTES).toString('base64url')}\n`, { mode: 0o600 })
  try {
    linkSync(draft, file)
  } catch (error) {
    if (!existsSync(file)) throw error
  } finally {
    rmSync(draft)
  }
}
