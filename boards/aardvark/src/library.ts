import { promisify } from 'node:util'
import { ClawError } from '@claw/core'
import pLimit from 'p-limit'

/** The vendor's functions, by their names after `c_aa_`: the result, then each argument. */
const SIGNATURES = {
  find_devices_ext: ['int', 'int', 'uint16_t *', 'int', 'uint32_t *'],
  open: ['int', 'int'],
  close: ['int', 'int'],
  unique_id: ['uint32_t', 'int'],
  version: ['int', 'int', 'uint16_t *'],
  configure: ['int', 'int', 'int'],
  target_power: ['int', 'int', 'uint8_t'],
  i2c_pullup: ['int', 'int', 'uint8_t'],
  i2c_bitrate: ['int', 'int', 'int'],
  i2c_free_bus: ['int', 'int'],
  i2c_read_ext: ['int', 'int', 'uint16_t', 'int', 'uint16_t', 'uint8_t *', 'uint16_t *'],
  i2c_write_ext: ['int', 'int', 'uint16_t', 'int', 'uint16_t', 'uint8_t *', 'uint16_t *'],
  spi_bitrate: ['int', 'int', 'int'],
  spi_configure: ['int', 'int', 'int', 'int', 'int'],
  spi_master_ss_polarity: ['int', 'int', 'int'],
  spi_write: ['int', 'int', 'uint16_t', 'uint8_t *', 'uint16_t', 'uint8_t *'],
  gpio_direction: ['int', 'int', 'uint8_t'],
  gpio_pullup: ['int', 'int', 'uint8_t'],
  gpio_set: ['int', 'int', 'uint8_t'],
  gpio_get: ['int', 'int'],
} as const

export type FunctionName = keyof typeof SIGNATURES
export type Argument = number | Uint8Array | Uint16Array | Uint32Array

/**
 * Runs one function off the event loop and returns its result, which is negative for an error.
 * Call it only inside `exclusively`. koffi wraps a number that is out of range, so check first.
 */
export type Library = (name: FunctionName, ...args: Argument[]) => Promise<number>

/** The vendor's own loader accepts this range. */
const OLDEST_LIBRARY = 0x050a
const BINDING_VERSION = 0x0600

/** Far more than any call needs, but for a transfer's time on the wire. */
export const DEADLINE_MS = 15_000

export const formatVersion = (version: number) =>
  `${version >> 8}.${String(version & 0xff).padStart(2, '0')}`

const loaded = new Map<string, Library>()

export async function loadLibrary(path: string): Promise<Library> {
  const library = loaded.get(path) ?? (await bind(path))
  loaded.set(path, library)
  return library
}

async function bind(path: string): Promise<Library> {
  try {
    const { load } = await import('koffi')
    const file = load(path)
    checkVersion(file.func('uint32_t aa_c_version()')())
    const functions = Object.fromEntries(
      Object.entries(SIGNATURES).map(([name, [result, ...parameters]]) => [
        name,
        promisify(file.func(`c_aa_${name}`, result, parameters).async),
      ]),
    ) as Record<FunctionName, (...args: Argument[]) => Promise<number>>
    return (name, ...args) => functions[name](...args)
  } catch (error) {
    // The loader calls a build for another processor "No such file or directory".
    throw new ClawError(
      'unsupported',
      `cannot use ${path}: ${ClawError.from(error).message}. Get version 5.30 to 6.00 of the ` +
        `Aardvark library, built for ${process.platform} ${process.arch}.`,
    )
  }
}

function checkVersion(word: number): void {
  const [version, oldestBinding] = [word & 0xffff, word >>> 16]
  if (version < OLDEST_LIBRARY || oldestBinding > BINDING_VERSION) {
    const age = version < OLDEST_LIBRARY ? 'old' : 'new'
    throw new Error(`version ${formatVersion(version)} is too ${age}`)
  }
}

/** The library is not thread-safe, even across handles, so the whole process shares one queue. */
const queue = pLimit(1)

/**
 * Runs a job of library calls with no other in between. A native call cannot be interrupted, so
 * when the caller gives up, a job that has begun runs to its end unheard. One that has not is
 * dropped, unless it is `essential`.
 */
export function exclusively<T>(
  job: () => Promise<T>,
  { signal, timeoutMs = DEADLINE_MS, essential = false }: JobOptions = {},
): Promise<T> {
  signal?.throwIfAborted()
  return new Promise((resolve, reject) => {
    let awaited = true
    const settle = (outcome: () => void) => {
      awaited = false
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      outcome()
    }
    const fail = (error: unknown) => settle(() => reject(error))
    const abort = () => fail(signal?.reason)
    const timer = setTimeout(() => {
      const message = `the Aardvark library gave no answer in ${Math.round(timeoutMs / 1000)} s.`
      fail(new ClawError('timeout', `${message} Unplug the adapter and plug it in again.`))
    }, timeoutMs)
    signal?.addEventListener('abort', abort)
    void queue(async () => {
      if (awaited || essential) await job().then((value) => settle(() => resolve(value)), fail)
    })
  })
}

export interface JobOptions {
  signal?: AbortSignal
  timeoutMs?: number
  essential?: boolean
}
