import { call, complaint } from '../session/calls.js'

/** The smallest of the boards' limits for one write. */
const BYTES_PER_WRITE = 256

/** Returns the function that sends typed text to a port, in order. */
export function createKeyboard(device: string, signal: AbortSignal): (text: string) => void {
  let unsent: number[] = []
  let isSending = false
  return async (text) => {
    unsent = unsent.concat([...new TextEncoder().encode(text)])
    if (isSending) return
    isSending = true
    while (unsent.length > 0 && !signal.aborted) {
      const bytes = unsent.splice(0, BYTES_PER_WRITE)
      const data = bytes.map((byte) => byte.toString(16).padStart(2, '0')).join(' ')
      // It may be a password, so it stays out of the log.
      const args = { device, data, sensitive: true, confirm: true }
      const result = await call('serial_write', args, signal)
      if (result.success || signal.aborted) continue
      // The rest of a command whose start was lost could be another command.
      unsent = []
      complaint.value = `Typing failed. ${result.error}`
    }
    isSending = false
  }
}
