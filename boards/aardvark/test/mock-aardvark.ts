/**
 * Aardvarks behind a C library of our own, which the board loads as it would the vendor's.
 *
 *     describe.runIf(hasCompiler)('on an Aardvark', () => {
 *       it('reads a sensor', async () => {
 *         const mock = createMockAardvark({ i2c: { [addr]: new Tmp102() }, spi: new SpiFlash() })
 *         const claw = await boot({ plugins: [aardvark], options: mock.options })
 *
 * The parts are the simulator's, and serve this process only. Without them, and in a spawned claw,
 * an adapter has 256 registers at 0x48 and its MOSI is wired to its MISO.
 */
import { execFileSync, spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import type { I2cPart, Parts } from '@claw/sim'
import koffi from 'koffi'

const SOURCE = join(import.meta.dirname, 'mock-library.c')
const SLOTS = 4
const [BUS_WRITE, BUS_READ, BUS_STOP] = [0, 1, 2]
const Bus = koffi.pointer(koffi.proto('int', ['int', 'int', 'int', 'void *', 'int']))

export const hasCompiler = process.platform !== 'win32' && !spawnSync('cc', ['--version']).error

if (!hasCompiler) {
  const message = 'The Aardvark tests need a C compiler, cc, on Linux or macOS.'
  if (process.env.CI) throw new Error(message)
  console.warn(`${message} They are left out.`)
}

/** An adapter's side of things. Each member reads and writes the library's memory. */
export interface MockAdapter {
  serial: number
  plugged: number
  /** It is unplugged just before its port is opened, so the next adapter gets that port. */
  leavesAtOpen: number
  /** The process that has it open. Give it a live one, and it is in use. */
  owner: number
  hardware: number
  mode: number
  power: number
  i2cPullups: number
  i2cKhz: number
  spiKhz: number
  spiMode: number
  spiLsbFirst: number
  ssActiveHigh: number
  direction: number
  latches: number
  gpioPullups: number
  /** The pins that the outside world drives, and their levels. */
  forced: number
  forcedLevels: number
  /** A START has had no STOP. */
  busHeld: number
  /** Every I2C operation gives this status: 6 is a locked bus. */
  i2cStatus: number
  /** Every call on its handle gives minus this. */
  failure: number
  /** Transfers report this many bytes too few. */
  shortBy: number
  /** Bus calls block while this is set, and `waiting` shows that one does. */
  stalled: number
  waiting: number
  opens: number
  closes: number
  configures: number
  i2cCalls: number
  /** Every pin that was driven to that level, however briefly. */
  droveLow: number
  droveHigh: number
}

const FIELDS = Array.from(
  readFileSync(SOURCE, 'utf8').matchAll(/\bX\((\w+)\)/g),
  ([, name]) => name,
)
const POWER_ON = {
  mode: 3,
  power: 0,
  i2cKhz: 100,
  spiKhz: 1000,
  direction: 0,
  latches: 0,
  gpioPullups: 0,
}

function overlay(pointer, fields: string[]) {
  const members = fields.map((name, index) => [
    name,
    {
      enumerable: true,
      get: () => koffi.decode(pointer, index * 4, 'uint32_t'),
      set: (value) => koffi.encode(pointer, index * 4, 'uint32_t', value),
    },
  ])
  return Object.defineProperties({}, Object.fromEntries(members))
}

function serve({ i2c = {}, spi }: Parts, adapters: MockAdapter[]) {
  let addressed: I2cPart | undefined
  const find = (addr: number) =>
    Object.entries(i2c).find(
      ([first, { addressCount = 1 }]) => addr >= +first && addr < +first + addressCount,
    )?.[1]

  function exchange(slot: number, event: number, addr: number, bytes: Uint8Array): number {
    if (event === BUS_STOP) {
      addressed?.stop?.()
    } else if (event === BUS_READ || event === BUS_WRITE) {
      const part = find(addr)
      addressed = part
      if (!part?.start(event === BUS_READ ? 'read' : 'write', addr)) return -1
      if (event === BUS_READ) bytes.set(bytes.map(() => part.read()))
      const refused = event === BUS_WRITE ? bytes.findIndex((byte) => !part.write(byte)) : -1
      if (refused >= 0) return refused
    } else {
      const { spiMode: mode, spiKhz } = adapters[slot]
      const reply = spi?.transfer(bytes.slice(), { mode, speedHz: spiKhz * 1000 })
      bytes.fill(0xff).set(reply?.subarray(0, bytes.length) ?? [])
    }
    return bytes.length
  }

  return koffi.register((slot, event, addr, pointer, count) => {
    const bytes = count > 0 ? new Uint8Array(koffi.view(pointer, count)) : new Uint8Array()
    return exchange(slot, event, addr, bytes)
  }, Bus)
}

let compiled: Buffer | undefined

function compile(): Buffer {
  const path = join(createFolder(), 'aardvark.so')
  execFileSync('cc', ['-shared', '-fPIC', '-o', path, SOURCE, '-ldl'])
  return readFileSync(path)
}

/** A library of its own, with one adapter plugged in: 2237-000001. The others count on from it. */
export function createMockAardvark(parts?: Pick<Parts, 'i2c' | 'spi'>) {
  compiled ??= compile()
  const [path, usbSysfs] = [join(createFolder(), 'aardvark.so'), createFolder()]
  writeFileSync(path, compiled)
  const file = koffi.load(path)
  const adapters: MockAdapter[] = Array.from({ length: SLOTS }, (_, slot) =>
    Object.assign(overlay(file.func('void *mock_adapter(int)')(slot), FIELDS), POWER_ON, {
      serial: 2_237_000_001 + slot,
      plugged: slot === 0 ? 1 : 0,
      hardware: 0x0300,
    }),
  )
  /** `misuses` counts overlapping calls, stale handles and arguments out of range. */
  const library: { version: number; misuses: number } = overlay(file.func('void *mock_world()')(), [
    'version',
    'misuses',
  ])
  library.version = 0x0500_0600
  if (parts) file.func('mock_set_bus', 'void', [Bus])(serve(parts, adapters))
  return {
    path,
    usbSysfs,
    library,
    adapters,
    adapter: adapters[0],
    /** The config's `options`, as an object and as TOML. */
    options: { '@claw/aardvark': { library: path, usb_sysfs: usbSysfs } },
    toml: `[options."@claw/aardvark"]\nlibrary = '${path}'\nusb_sysfs = '${usbSysfs}'\n`,
    /** As after its cable was out. */
    powerCycle: (adapter = adapters[0]) => void Object.assign(adapter, POWER_ON, { plugged: 1 }),
    /** It is unloaded when nothing refers to it. */
    file,
  }
}
