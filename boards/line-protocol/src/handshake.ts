import { ClawError } from '@claw/core'
import { type Console, openPort, type Port, type PortOptions } from '@claw/serial'
import pLimit from 'p-limit'
import { DIALECTS } from './dialects.js'
import { Link } from './link.js'
import type { BoardModel } from './model.js'
import { excerpt } from './replies.js'
import { type Info, parseInfo } from './reports.js'
import type { LineBoardSettings } from './settings.js'

const PROTOCOL = 1
const BITS_PER_CHARACTER = 10
const SAMPLE_CHARACTERS = 256
const GENERAL_FIX = 'Load firmware that speaks the line protocol.'

const USE_CONSOLE =
  "Use serial_read and serial_write to talk to it. This call needs claw's firmware, which would replace that program: ask the user."

type Expected = BoardModel['firmware']

export interface OpenLink {
  readonly link: Link
  /** Absent for firmware that has only the four basic requests. */
  readonly info?: Info
  close(): Promise<void>
}

interface Fixes {
  silent: string
  garbled: string
  other: string
}

/** Where the user's own program may be on the board, nothing says to flash over it. */
function fixesFor(expected: Expected, hasConsole: boolean): Fixes {
  const { mend = GENERAL_FIX } = expected ?? {}
  if (!hasConsole) {
    return { silent: `Check the port, and that it has firmware. ${mend}`, garbled: '', other: mend }
  }
  return {
    silent: `It may run a program of the user's, which serial_read can listen to. Only if the user says that it is blank: ${mend}`,
    garbled: ' If it runs another program, give that rate to serial_read.',
    other: USE_CONSOLE,
  }
}

/** Tells a silent board from a garbled one, and both from one that runs something else. */
function explainNoPong(heard: string, settings: LineBoardSettings, fixes: Fixes): ClawError {
  if (!heard) {
    return new ClawError(
      'timeout',
      `the board was silent for ${settings.boot_ms} ms. ${fixes.silent}`,
    )
  }
  const unreadable = heard.replace(/[ -~\r\n\t]/g, '').length
  if (unreadable > heard.length / 4) {
    return new ClawError(
      'protocol',
      `the board's replies are garbled at ${settings.baud_rate} baud. Check baud_rate and the cable.${fixes.garbled}`,
    )
  }
  const looksLikeZeroClaw = settings.protocol === 'text' && heard.includes('"ok":')
  return new ClawError(
    'unsupported',
    `the board runs other firmware: it answered PING with ${excerpt(heard.trim().replace(/\s+/g, ' '))}. ` +
      (looksLikeZeroClaw ? 'For ZeroClaw\'s, set protocol = "zeroclaw".' : fixes.other),
  )
}

function checkIdentity(info: Info | undefined, expected: Expected, fixes: Fixes): void {
  if (info && info.protocol !== PROTOCOL) {
    throw new ClawError(
      'unsupported',
      `its firmware speaks protocol ${info.protocol}, and claw speaks ${PROTOCOL}. Update the older one.`,
    )
  }
  if (!expected || (info ? info.name === expected.name : !expected.required)) return
  const found = info ? excerpt(info.name) : 'one that gives no name'
  throw new ClawError(
    'unsupported',
    `the board runs other firmware: ${found}, not ${expected.name}. ${fixes.other}`,
  )
}

/** Opens the port and greets the firmware. If that fails, the port is free again. */
export async function openLink(
  place: string | Console,
  settings: LineBoardSettings,
  expected: Expected,
): Promise<OpenLink> {
  let heard = ''
  const inTurn = pLimit(1)
  const wire = {
    msPerCharacter: (1000 * BITS_PER_CHARACTER) / settings.baud_rate,
    write(text: string) {
      // What came before a request is no reply to it.
      port.pull()
      inTurn(() => port.write(Buffer.from(text), { timeoutMs: settings.timeout_ms })).catch(
        (error: unknown) => link.fail(ClawError.from(error)),
      )
    },
  }
  const link: Link = new Link(wire, DIALECTS[settings.protocol](), settings.timeout_ms)
  const options: PortOptions = {
    baud: settings.baud_rate,
    dtr: settings.dtr,
    rts: settings.dtr,
    onHangUp: (error) => link.fail(error),
    onData(chunk) {
      if (heard.length < SAMPLE_CHARACTERS) heard += chunk.toString('latin1', 0, SAMPLE_CHARACTERS)
      link.receive(chunk)
    },
  }
  const isPath = typeof place === 'string'
  const port: Port = await (isPath ? openPort(place, options) : place.lend(options))
  const fixes = fixesFor(expected, !isPath)
  const close = () => {
    link.fail(new ClawError('disconnected', 'the port was closed.'))
    return port.close()
  }

  try {
    if (!(await link.awaitFirmware(settings.boot_ms))) {
      throw explainNoPong(heard, settings, fixes)
    }
    const line = await link.identify()
    const info = line === undefined ? undefined : parseInfo(line)
    checkIdentity(info, expected, fixes)
    if (!isPath) place.keep()
    return { link, info, close }
  } catch (error) {
    await close()
    throw error
  }
}

/** For a flashing tool: rejects unless the expected firmware answers on this port. */
export async function checkFirmware(
  path: string,
  settings: LineBoardSettings,
  expected: NonNullable<Expected>,
): Promise<{ name: string; version: string }> {
  const { info, close } = await openLink(path, settings, { ...expected, required: true })
  await close()
  return { name: expected.name, version: info?.version ?? 'unknown' }
}
