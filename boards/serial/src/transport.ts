import { ClawError, createTransport, type DeviceContext, type Transport } from '@claw/core'
import type { Connection } from './connection.js'
import type { Settings } from './settings.js'

const nothing = () => {}

export function createSerialTransport(
  connection: Connection,
  { reset_line: resetLine, reset_ms: resetMs }: Pick<Settings, 'reset_line' | 'reset_ms'>,
  context: Pick<DeviceContext, 'notify'>,
  dataOnly = false,
): Transport {
  const { buffer } = connection

  /** A cable that came back between two calls fails neither. */
  async function acquire() {
    if (connection.state === 'unplugged' && (await connection.open().catch(nothing))) {
      const what = dataOnly ? 'connection was lost' : 'port was unplugged'
      context.notify(`The ${what} and is back, so the target may have restarted.`)
    }
    return nothing
  }

  return createTransport(
    {
      async 'serial.write'({ bytes, paceMs, timeoutMs }, signal) {
        const port = await connection.use()
        port.pull()
        const cursor = buffer.end
        await port.write(bytes, { paceMs, timeoutMs, signal })
        return { cursor }
      },

      async 'serial.read'({ cursor, maxBytes, timeoutMs, arrivals }, signal) {
        // What came before the cable was pulled can still be read.
        if (cursor < buffer.end && connection.state !== 'released') {
          return buffer.peek(cursor, maxBytes, arrivals)
        }
        const port = await connection.use()
        if (cursor > buffer.end || timeoutMs === 0) port.pull()
        const from = Math.min(cursor, buffer.end)
        if (from === buffer.end && timeoutMs > 0) await connection.waitForBytes(timeoutMs, signal)
        // In a busy process the timer fires before bytes that came in time are heard.
        if (from === buffer.end && timeoutMs > 0) port.pull()
        return buffer.peek(from, maxBytes, arrivals)
      },

      async 'serial.control'({ settings, dtr, rts, breakMs, reset, release }, signal) {
        const port = await connection.use()
        const movesRts = rts !== undefined || (reset && resetLine === 'rts')
        if (movesRts && (settings?.flowControl ?? port.state.flowControl) === 'rtscts') {
          throw new ClawError('unsupported', 'flow control drives RTS. Set flow_control to none.')
        }
        if (settings) await port.configure(settings)
        port.pull()
        const cursor = buffer.end
        if (dtr !== undefined || rts !== undefined) await port.setLines({ dtr, rts })
        if (breakMs) await port.pulse('brk', breakMs, signal)
        if (reset) await port.pulse(resetLine, resetMs, signal)
        if (release) await connection.close('released')
        const { dtr: dtrNow, rts: rtsNow, ...settingsNow } = port.state
        return {
          settings: settingsNow,
          dtr: dtrNow,
          rts: rtsNow,
          cursor,
          ...(dataOnly && { dataOnly }),
        }
      },
    },
    acquire,
  )
}
