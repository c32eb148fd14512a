import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'

/** Release 0.1.0. */
export const COMMIT = 'f5838bd0dcf0800c62ba03a96a5898df075b5fde'

export const RELEASED = import.meta.dirname

export const readFixture = (name: string) => JSON.parse(readFileSync(join(RELEASED, name), 'utf8'))

/** A copy of a stored folder, which a test may change. */
export function copyFixture(name: 'bench' | 'home'): string {
  const folder = createFolder()
  cpSync(join(RELEASED, name), folder, { recursive: true })
  return folder
}

/** A file of the repository as it was released. */
export const readReleasedFile = (path: string): Buffer =>
  execFileSync('git', ['show', `${COMMIT}:${path}`], { cwd: RELEASED })
