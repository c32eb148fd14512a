import { libc } from './libc.js'

/**
 * Calls `listener` from the event loop while `fd` has data or a fault, and returns the function that
 * stops it. No thread waits, and `fd` becomes non-blocking. Stop before closing the descriptor.
 */
export function onReadable(fd: number, listener: () => void): () => void {
  let due: NodeJS.Immediate | undefined
  // koffi calls back outside Node's callback scope, where settled promises would not run.
  const poll = libc().koffi.node.poll(fd, { readable: true }, () => {
    due = setImmediate(listener)
  })
  return () => {
    clearImmediate(due)
    poll.close()
  }
}
