import type { Readable, Writable } from 'node:stream'

const PAUSE_BYTES = 2 ** 20
const DROP_BYTES = 64 * 2 ** 20

/**
 * Returns the function that writes to a client, and never waits. While the client leaves its
 * answers unread, its requests are left unread too. If answers pile up even so, it is dropped.
 */
export function writeWithBackPressure(input: Readable, output: Writable): (line: string) => void {
  const write = output.write.bind(output)
  let isPaused = false
  return (line) => {
    if (output.writableLength > DROP_BYTES) input.destroy()
    else if (output.writable) write(line)
    if (isPaused || output.writableLength <= PAUSE_BYTES || !output.writableNeedDrain) return
    isPaused = true
    input.pause()
    output.once('drain', () => {
      isPaused = false
      input.resume()
    })
  }
}
