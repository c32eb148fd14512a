import { readFile } from 'node:fs/promises'
import { ClawError, printable } from '@claw/core'
import type { Run } from './raw-repl.js'

const MAIN_PY = new URL('../firmware/main.py', import.meta.url)
const CHUNK_BYTES = 192
const OLDEST_MINOR = 21

const DESCRIBE = `import sys
try:
 import rp2
 print(sys.implementation.version[:2] >= (1, ${OLDEST_MINOR}))
except ImportError:
 print(False)`

const DEFINE_DIGEST = `import os, binascii, hashlib
def digest(name):
 if name not in os.listdir(): return ''
 sum = hashlib.sha256()
 with open(name, 'rb') as f:
  while chunk := f.read(256): sum.update(chunk)
 return sum.digest().hex()`

const SWAP = `n = 1
while 'main.py.%d.bak' % n in os.listdir(): n += 1
if 'main.py' in os.listdir():
 os.rename('main.py', 'main.py.%d.bak' % n)
 print('main.py.%d.bak' % n)
os.rename('claw.tmp', 'main.py')`

/**
 * Puts claw's main.py on the board, and returns the name that it kept another one under. That one
 * stays in place until ours is there whole.
 */
export async function uploadFirmware(
  run: Run,
  beforeWriting: () => void,
  progress: (part: number) => void,
): Promise<string | undefined> {
  const { createHash } = await import('node:crypto')
  const source = await readFile(MAIN_PY)
  const digest = createHash('sha256').update(source).digest('hex')
  if ((await run(DESCRIBE)) !== 'True') {
    throw new ClawError(
      'unsupported',
      `this is not MicroPython 1.${OLDEST_MINOR} or later on a Pico. Plug it in with BOOTSEL held, and give a newer UF2 as file.`,
      { changed: false },
    )
  }
  await run(DEFINE_DIGEST)
  if ((await run("print(digest('main.py'))")) === digest) return undefined

  beforeWriting()
  await run("f = open('claw.tmp', 'wb')")
  for (let at = 0; at < source.length; at += CHUNK_BYTES) {
    await run(`f.write(binascii.a2b_base64('${source.toString('base64', at, at + CHUNK_BYTES)}'))`)
    progress(at / source.length)
  }
  if ((await run("f.close()\nprint(digest('claw.tmp'))")) !== digest) {
    throw new ClawError(
      'verify_failed',
      'the upload read back wrong, so main.py was left alone. Free some space on the board, and repeat.',
    )
  }
  return printable(await run(SWAP)) || undefined
}
