import { ClawError } from '@claw/core'
import type { OpenOptions } from '@serialport/bindings-cpp'
import type { LineState } from './line.js'

export const CHUNK_BYTES = 65_536

/** The addon calls libuv directly, which crashes these. The keys are those of `process.versions`. */
const RUNTIMES_WITHOUT_LIBUV = { bun: 'Bun', deno: 'Deno' }

export function checkRuntime(): void {
  for (const [key, name] of Object.entries(RUNTIMES_WITHOUT_LIBUV)) {
    if (!process.versions[key]) continue
    throw new ClawError(
      'unsupported',
      `serial ports need Node.js, because their addon crashes ${name}. Run claw with node.`,
    )
  }
}

export async function loadBinding() {
  checkRuntime()
  try {
    return (await import('@serialport/bindings-cpp')).autoDetect()
  } catch (error) {
    throw new ClawError(
      'unsupported',
      `the serial addon did not load (${String(error).split('\n')[0]}). ` +
        'Build it with: npm rebuild @serialport/bindings-cpp',
    )
  }
}

export const toOptions = (path: string, state: LineState) => ({
  path,
  baudRate: state.baud,
  dataBits: state.dataBits,
  parity: state.parity,
  stopBits: state.stopBits,
  rtscts: state.flowControl === 'rtscts',
  xon: state.flowControl === 'xonxoff',
  xoff: state.flowControl === 'xonxoff',
  hupcl: state.dtr,
})

export const sameFraming = (one: OpenOptions, other: OpenOptions) =>
  (['dataBits', 'parity', 'stopBits', 'rtscts', 'xon'] as const).every((k) => one[k] === other[k])

/**
 * Call this from a callback of the addon. It calls back outside any callback scope, and from Node
 * 26.4 a promise that is settled there does not continue until Node next runs JavaScript itself.
 */
export function resumePromises(): void {
  setImmediate(() => {})
}
