import { realpathSync } from 'node:fs'
import { constants, open, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { ClawError, type ErrorCode } from '@claw/core'
import type { Exchange } from '@claw/serial'

const MAX_REPLY_BYTES = 4096

const GONE: [ErrorCode, string] = ['disconnected', 'was unplugged or switched off. Check its cable']

const ERRORS: Record<string, [ErrorCode, string]> = {
  ENOENT: ['no_device', 'does not exist. Plug the supply in, and switch it on'],
  EACCES: ['permission', 'may not be opened by this user. Add a udev rule for it'],
  ETIMEDOUT: ['timeout', 'did not answer. Check the supply and its cable'],
}

/** By its own name, or by a link that a udev rule made. */
export function isUsbtmc(port: string): boolean {
  try {
    return /^usbtmc\d+$/.test(basename(realpathSync(port)))
  } catch {
    return /^\/.*\/usbtmc\d+$/.test(port)
  }
}

const explain = (path: string) => (error: NodeJS.ErrnoException) => {
  const [code, what] = ERRORS[error.code ?? ''] ?? GONE
  throw new ClawError(code, `${path} ${what}.`)
}

export async function locateUsbtmc(path: string): Promise<void> {
  if ((await stat(path).catch(explain(path))).isCharacterDevice()) return
  throw new ClawError('invalid_config', `${path} is not a USBTMC device. Correct the port.`)
}

/**
 * Linux's usbtmc driver adds the USB headers, so a command is one write and a reply is one read.
 * The driver ends a read after 5 s, and nothing ends it sooner.
 */
export async function openUsbtmc(path: string): Promise<Pick<Exchange, 'request' | 'close'>> {
  await locateUsbtmc(path)
  const file = await open(path, constants.O_RDWR).catch(explain(path))
  return {
    async request(bytes, { isComplete, signal }) {
      signal?.throwIfAborted()
      await file.write(bytes).catch(explain(path))
      const buffer = Buffer.alloc(MAX_REPLY_BYTES)
      let length = 0
      while (isComplete && !(length > 0 && isComplete(buffer.subarray(0, length)))) {
        const { bytesRead } = await file
          .read(buffer, length, buffer.length - length)
          .catch(explain(path))
        if (bytesRead === 0) throw new ClawError('protocol', `${path} sent a reply with no end.`)
        length += bytesRead
      }
      return buffer.subarray(0, length)
    },
    close: () => file.close(),
  }
}
