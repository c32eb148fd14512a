/** More than the longest reply, which is 4096 bytes in hex. */
const LONGEST_LINE = 16_384

/** Returns a function that takes a port's chunks, and calls `onLine` with each line in them. */
export function readLines(onLine: (line: string) => void): (chunk: Buffer) => void {
  let partial = ''
  return (chunk) => {
    const lines = (partial + chunk.toString('latin1')).split(/[\r\n]+/)
    // Cut at its end, so that the tail of an endless line is never taken for a line.
    partial = (lines.pop() ?? '').slice(0, LONGEST_LINE)
    for (const line of lines) {
      // A UART that powers up puts a stray 0x00 or 0xFF in front of its first line.
      const text = line.replace(/^[\0\xff]+/, '').trim()
      if (text) onLine(text)
    }
  }
}
