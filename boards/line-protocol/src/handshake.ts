import { ClawError } from '@claw/core'
import { openPort, type Port } from '@claw/serial'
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
const GENERAL_MEND = 'Load firmware that speaks the line protocol.'

type Expected = BoardModel['firmware']

export interface OpenLink {
  readonly link: Link
  /** Absent for firmware that has only the four basic requests. */
  readonly info?: Info
  close(): Promise<void>
}

/** Tells a silent board from a garbled one, and both from one that runs something else. */
function explainNoPong(heard: string, settings: LineBoardSettings, mend = GENERAL_MEND): ClawError {
  if (!heard) {
    return new ClawError(
      'timeout',
      `the board was silent for ${settings.boot_ms} ms. Check the port, and that it has firmware. ${mend}`,
    )
  }
  const unreadable = heard.replace(/[ -~\r\n\t]/g, '').length
  if (unreadable > heard.length / 4) {
    return new ClawError(
      'protocol',
      `the board's replies are garbled at ${settings.baud_rate} baud. Check baud_rate and the cable.`,
    )
  }
  const looksLikeZeroClaw = settings.protocol === 'text' && heard.includes('"ok":')
  return new ClawError(
    'unsupported',
    `the board runs other firmware: it answered PING with ${excerpt(heard.trim().replace(/\s+/g, ' '))}. ` +
      (looksLikeZeroClaw ? 'For ZeroClaw\'s, set protocol = "zeroclaw".' : mend),
  )
}

function checkIdentity(info: Info | undefined, expected: Expected): void {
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
    `the board runs other firmware: ${found}, not ${expected.name}. ${expected.mend}`,
  )
}

/** Opens the port and greets the firmware. If that fails, the port is free again. */
export async function openLink(
  path: string,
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
  const port: Port = await openPort(path, {
    baud: settings.baud_rate,
    dtr: settings.dtr,
    rts: settings.dtr,
    onHangUp: (error) => link.fail(error),
    onData(chunk) {
      if (heard.length < SAMPLE_CHARACTERS) heard += chunk.toString('latin1', 0, SAMPLE_CHARACTERS)
      link.receive(chunk)
    },
  })
  const close = () => {
    link.fail(new ClawError('disconnected', 'the port was closed.'))
    return port.close()
  }

  try {
    if (!(await link.awaitFirmware(settings.boot_ms))) {
      throw explainNoPong(heard, settings, expected?.mend)
    }
    const line = await link.identify()
    const info = line === undefined ? undefined : parseInfo(line)
    checkIdentity(info, expected)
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
