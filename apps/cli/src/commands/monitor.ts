import { appendFileSync, openSync } from 'node:fs'
import { type Claw, ClawError, limits } from '@claw/core'
import { type Command, Option } from 'commander'
import pLimit from 'p-limit'
import { withBench } from '../bench.js'
import { interrupt, interrupted } from '../lifetime.js'
import { note, print, report, warn } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { type FeedListener, followSerial } from '../serial-feed.js'
import { createSerialView, type ViewFlags } from '../serial-view.js'

/** Ctrl-], since Ctrl-C belongs to the target. */
const QUIT_KEY = '\x1d'
const RESET_COLOUR = '\x1b[0m'
const NEWLINES = { cr: '\r', lf: '\n', crlf: '\r\n' }

interface MonitorFlags extends GlobalFlags, ViewFlags {
  device?: string
  baud?: string
  log?: string
  newline: keyof typeof NEWLINES
  readOnly?: boolean
}

function openLog(path: string): number {
  try {
    return openSync(path, 'a')
  } catch (error) {
    const cause = ClawError.from(error).message
    throw new ClawError('invalid_argument', `Cannot write the log (${cause}). Choose another path.`)
  }
}

/** Named once, so that a port that is plugged in later is never taken for this one. */
async function findOnlyPort(claw: Claw): Promise<string | undefined> {
  const { devices = [] } = (await claw.call('device_list')).data
  const all = devices.filter(({ capabilities }) => capabilities.includes('serial'))
  // A board's console gives way to a plain port.
  const plain = all.filter(({ capabilities }) => capabilities.length === 1)
  const ports = plain.length > 0 ? plain : all
  return ports.length === 1 ? ports[0]?.name : undefined
}

/** Sends standard input to the port. What a person types may be a password, so it is not logged. */
async function sendInput(claw: Claw, flags: MonitorFlags, complain: (message: string) => void) {
  const typed = Boolean(process.stdin.isTTY)
  if (typed) process.stdin.setRawMode(true)
  const inTurn = pLimit(1)
  async function send(data: Buffer) {
    const args = { device: flags.device, data: data.toString('hex'), sensitive: typed }
    const options = { client: 'monitor', signal: interrupted }
    const result = await claw.call('serial_write', { ...args, confirm: true }, options)
    if (!result.success && !interrupted.aborted) complain(`Not sent: ${result.error}`)
  }

  for await (const chunk of process.stdin.setEncoding('latin1') as AsyncIterable<string>) {
    if (typed && chunk.includes(QUIT_KEY)) return interrupt()
    const bytes = Buffer.from(
      typed ? chunk.replaceAll('\r', NEWLINES[flags.newline]) : chunk,
      'latin1',
    )
    for (let at = 0; at < bytes.length; at += limits.transferBytes) {
      inTurn(send, bytes.subarray(at, at + limits.transferBytes))
    }
    // A stalled port holds back a pipe, but must never hold back the quit key.
    if (!typed) await inTurn(() => {})
  }
}

function createListener(claw: Claw, flags: MonitorFlags, log?: number): FeedListener {
  const toScreen = createSerialView(flags, Boolean(process.stdout.isTTY))
  const toLog = createSerialView(flags, false)
  const sends = !flags.readOnly && (process.stdin.isTTY || flags.yes)
  let midLine = false
  const onOwnLine = (say: typeof note) => (message: string) => {
    if (midLine && process.stdout.isTTY) process.stdout.write(`${RESET_COLOUR}\n`)
    midLine = false
    say(message)
  }
  return {
    onOpen() {
      const keys = sends && process.stdin.isTTY ? 'Keys go to it. Ctrl-] quits.' : 'Ctrl-C quits.'
      note(`Monitoring ${flags.device}. ${keys}`)
      if (sends) sendInput(claw, flags, onOwnLine(warn)).catch(interrupt)
    },
    onBytes(bytes, result) {
      const at = new Date()
      if (log !== undefined) appendFileSync(log, toLog(bytes, at))
      if (flags.json) return print(JSON.stringify(result))
      const shown = toScreen(bytes, at)
      process.stdout.write(shown)
      if (shown) midLine = !shown.endsWith('\n')
    },
    onNews: onOwnLine(note),
  }
}

async function monitor(flags: MonitorFlags): Promise<void> {
  const log = flags.log === undefined ? undefined : openLog(flags.log)
  await withBench(flags, { operator: true }, async (claw, served) => {
    const device = flags.device ?? (await findOnlyPort(claw))
    const first = { device, baud: flags.baud, cursor: served ? 'now' : 0 }
    const listener = createListener(claw, { ...flags, device }, log)
    const failure = await followSerial(claw, first, listener, interrupted)
    if (failure) report(failure, flags, '')
    else if (process.stdout.isTTY && !flags.json) print(RESET_COLOUR)
  })
}

export function define(command: Command, flags: GlobalFlags): void {
  const newline = new Option('--newline <kind>', 'What Enter sends')
  command
    .argument('[device]', 'The port, if there are several')
    .option('--device <name>', 'The same')
    .option('--baud <rate>', 'Change the baud rate')
    .option('--timestamps', 'Begin each line with the time')
    .option('--hex', 'Show bytes as hex')
    .option('--log <file>', 'Also append what is shown to this file')
    .addOption(newline.choices(Object.keys(NEWLINES)).default('cr'))
    .option('--read-only', 'Send nothing')
    .action((device: string | undefined, options: MonitorFlags) =>
      monitor({ ...flags, ...options, device: device ?? options.device }),
    )
}
