import { ClawError, type Files } from '@claw/core'
import type { BootOptions } from '@claw/runtime'

export function openLocalFiles(
  _config: string | undefined,
  _: BootOptions,
  _typedIn?: string,
): Files {
  const refuse = async () => {
    throw new ClawError('unsupported', 'pass `files` to use a file with a remote bench.')
  }
  return { read: refuse, write: refuse }
}
