import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, printable } from '@claw/core'
import { copyToDrive } from '@claw/line-protocol'
import { MARKER } from './st-link.js'

const IMAGE = 'CLAW.BIN'
const REPORT = 'FAIL.TXT'
const REPORT_CHARACTERS = 200
const WAIT_MS = 15_000
const POLL_MS = 100

/** What a drive shows of a copy, or nothing while the drive is away. */
async function look(drive: string) {
  const names = (await readdir(drive).catch(() => [])).map((name) => name.toUpperCase())
  if (!names.includes(MARKER)) return undefined
  const report = names.includes(REPORT)
    ? await readFile(join(drive, REPORT), 'latin1').catch(() => 'an unreadable report')
    : undefined
  return { pending: names.includes(IMAGE), report }
}

const toFailure = (report: string, data?: ClawError['data']) =>
  new ClawError(
    'verify_failed',
    `the ST-LINK reports in ${REPORT}: "${printable(report.trim().slice(0, REPORT_CHARACTERS))}". Check the two jumpers on CN2, plug the board in again, and repeat.`,
    data,
  )

/**
 * Has the ST-LINK program an image. When it is done, its drive goes and comes back without the
 * file, perhaps at another path, which `locate` gives. False if that was not seen in time.
 */
export async function program(
  image: Uint8Array,
  locate: () => Promise<string>,
  signal: AbortSignal,
  onCopied: () => void,
): Promise<boolean> {
  const drive = await locate()
  const oldReport = (await look(drive))?.report
  signal.throwIfAborted()
  await copyToDrive(join(drive, IMAGE), image).catch((error: unknown) => {
    // A probe that cannot reach its chip offers a drive with no room, and says why.
    throw oldReport === undefined ? error : toFailure(oldReport, ClawError.from(error).data)
  })
  onCopied()

  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; ) {
    await sleep(POLL_MS, undefined, { signal })
    const now = await locate().then(look, () => undefined)
    if (!now || (now.pending && now.report === oldReport)) continue
    if (now.report !== undefined) throw toFailure(now.report)
    if (!now.pending) return true
  }
  return false
}
