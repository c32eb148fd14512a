import { ClawError } from '@claw/core'
import { findPort, openPort } from '@claw/serial'
import type { Link, LinkListener } from './link.js'

/** A link over a serial port, or over `tcp://HOST:PORT`. */
export async function openPortLink(
  server: string,
  baud: number | undefined,
  { onData, onHangUp }: LinkListener,
): Promise<Link> {
  const hangUp = () =>
    onHangUp(
      new ClawError(
        'disconnected',
        `the GDB server at ${server} closed the connection. Check that it is running, and that no other debugger is attached.`,
      ),
    )
  const { path } = await findPort({ port: server })
  const port = await openPort(path, { baud, onData, onHangUp: hangUp })
  let writing = Promise.resolve()
  return {
    write(bytes) {
      writing = writing.then(() => port.write(bytes)).catch(hangUp)
    },
    close: () => port.close(),
  }
}
