import { createRequire } from 'node:module'
import type { BindingInterface, WindowsPortBinding } from '@serialport/bindings-cpp'
import { CHUNK_BYTES, loadBinding, resumePromises, sameFraming, toOptions } from './binding.js'
import type { Line, LineListener, LineState } from './line.js'

type Callback<T> = (error: Error | null, result: T) => void

/** The addon's own reads and writes. The binding's promises hide the callbacks of these. */
interface Addon {
  read(fd: number, into: Buffer, offset: number, length: number, done: Callback<number>): void
  write(fd: number, bytes: Buffer, done: Callback<void>): void
}

export interface WindowsDriver {
  binding: Pick<BindingInterface, 'open'>
  addon: Addon
}

async function loadDriver(): Promise<WindowsDriver> {
  const binding = await loadBinding()
  const require = createRequire(import.meta.url)
  return { binding, addon: require('@serialport/bindings-cpp/dist/serialport-bindings.js').binding }
}

function transfer<T>({ fd }: WindowsPortBinding, start: (fd: number, done: Callback<T>) => void) {
  return new Promise<T>((resolve, reject) => {
    if (fd === null) throw new Error('Port is not open')
    start(fd, (error, result) => {
      resumePromises()
      if (error) reject(error)
      else resolve(result)
    })
  })
}

export async function openWindowsLine(
  path: string,
  state: LineState,
  listener: LineListener,
  driver?: WindowsDriver,
): Promise<Line> {
  const { binding, addon } = driver ?? (await loadDriver())

  async function listen(opened: WindowsPortBinding) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
    for (;;) {
      const count = await transfer<number>(opened, (fd, done) =>
        addon.read(fd, chunk, 0, CHUNK_BYTES, done),
      )
      listener.onData(Buffer.from(chunk.subarray(0, count)))
    }
  }

  /** Opening and a new rate both drop RTS. A virtual port with no lines is still usable. */
  const restoreLines = (opened: WindowsPortBinding, { dtr, rts }: LineState) =>
    opened.set({ dtr, rts }).catch(() => {})

  async function open(next: LineState) {
    const opened = (await binding.open(toOptions(path, next))) as WindowsPortBinding
    listen(opened).catch(() => opened.isOpen && listener.onHangUp())
    await restoreLines(opened, next)
    return opened
  }

  let port = await open(state)
  return {
    pull() {},
    async write(bytes) {
      // The addon never finishes a write of nothing.
      if (bytes.length === 0) return
      await transfer<void>(port, (fd, done) => addon.write(fd, Buffer.from(bytes), done))
    },
    drain: () => port.drain(),
    discard: () => port.flush(),
    set: (lines) => port.set(lines),
    async configure(next) {
      const options = toOptions(path, next)
      // A new rate also puts DTR back to the level that the port was opened with.
      if (port.isOpen && sameFraming(port.openOptions, options)) {
        await port.update(options)
        return restoreLines(port, next)
      }
      // Windows allows one handle to a port.
      if (port.isOpen) await port.close()
      port = await open(next)
    },
    close: () => port.close(),
  }
}
