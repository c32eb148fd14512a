import { realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { arg, ClawError } from '@claw/core'
import { loadBinding } from './binding.js'
import type { PortInfo } from './port-info.js'
import { ifPresent, scanSysfs, withoutTerminals } from './sysfs.js'
import { isTcp, parseTcp } from './tcp-address.js'

/** Every Mac has these, and nothing is wired to them. */
const MACOS_OWN_PORTS = /\.(Bluetooth-Incoming-Port|debug-console|wlan-debug)$/
const COM_PORT = /^(?:\\\\\.\\)?(COM\d+):?$/i

/** How a config names a port. With both, the port must have that serial number. */
export interface PortAddress {
  port?: string
  serial_number?: string
}

const word = () => arg.string().map((text, refuse) => text.trim() || refuse('it is empty.'))

const portName = () =>
  word().map((text, refuse) => (text.includes('://') ? parseTcp(text, refuse).url : text))

/** The keys of a `PortAddress`, to spread into a board's settings. */
export const portFields = () => ({ port: portName().optional(), serial_number: word().optional() })

/** Written out, so that the published types need none of the binding's. */
type Listed = Pick<PortInfo, 'path' | 'vendorId' | 'productId' | 'serialNumber' | 'manufacturer'>[]

/** The ports of macOS and Windows, from the binding's list. */
export const fromBinding = (listed: Listed): PortInfo[] =>
  listed
    .filter(({ path }) => !MACOS_OWN_PORTS.test(path))
    .map(({ path, vendorId, productId, serialNumber, manufacturer }) => ({
      // macOS has each port twice. The tty one is for answering calls.
      path: path.replace(/^\/dev\/tty\./, '/dev/cu.'),
      vendorId: vendorId?.toLowerCase(),
      productId: productId?.toLowerCase(),
      serialNumber,
      manufacturer,
    }))

const scanPorts = async (root: string) =>
  process.platform === 'linux' ? scanSysfs(root) : fromBinding(await (await loadBinding()).list())

/**
 * The machine's serial ports, less its consoles and terminals. It opens none. On Linux, `root` is
 * the folder that holds sys, dev and proc.
 */
export async function listPorts(root = '/'): Promise<PortInfo[]> {
  const ports = withoutTerminals(await scanPorts(root), root)
  return ports.sort((one, other) => one.path.localeCompare(other.path, 'en', { numeric: true }))
}

/** The same settings, with a `port` such as `./tty` made absolute from the config's folder. */
export function anchorPort<Settings extends PortAddress>(
  settings: Settings,
  { configFolder = '' }: { configFolder?: string } = {},
): Settings {
  const { port } = settings
  return port?.startsWith('.') ? { ...settings, port: resolve(configFolder, port) } : settings
}

/** `ttyUSB0` as `/dev/ttyUSB0`, and `\\.\com3` as `COM3`. */
export function toPath(port: string, root = '/'): string {
  if (isTcp(port)) return port
  const com = COM_PORT.exec(port)?.[1]?.toUpperCase()
  return com ?? (port.startsWith('.') ? resolve(port) : resolve(root, 'dev', port))
}

function followLinks(path: string): string {
  if (COM_PORT.test(path) || isTcp(path)) return path
  const real = ifPresent(() => realpathSync.native(path)) ?? path
  return real.replace(/^\/dev\/tty\./, '/dev/cu.')
}

/** The port that a config means, a console too. It opens nothing, and rejects with the fix. */
export async function findPort(address: PortAddress, root = '/'): Promise<PortInfo> {
  const { port, serial_number: serial } = address
  if (port !== undefined && isTcp(port)) {
    if (serial === undefined) return { path: port }
    throw new ClawError('invalid_config', 'a TCP port has no serial_number. Remove it.')
  }
  const ports = await scanPorts(root)
  const path = port === undefined ? undefined : followLinks(toPath(port, root))
  if (path === undefined && serial === undefined) {
    throw new ClawError('invalid_config', 'it names no port. Set port or serial_number.')
  }
  const [match, ...others] = ports.filter(
    (candidate) =>
      (path === undefined || candidate.path === path) &&
      (serial === undefined || candidate.serialNumber?.toLowerCase() === serial.toLowerCase()),
  )
  if (match && others.length > 0) {
    const paths = [match, ...others].map((each) => each.stablePath ?? each.path).join(', ')
    throw new ClawError(
      'ambiguous_device',
      `several ports have the serial number ${serial}. Set port to one of ${paths}.`,
    )
  }
  if (match) return match

  // Windows lists only the Ports device class, which leaves out modems and many virtual ports.
  // Only opening such a port shows whether it is there.
  const unlisted = process.platform === 'win32' && serial === undefined
  if (unlisted && path && COM_PORT.test(path)) return { path }

  // A pty is in no list.
  const file = path && serial === undefined ? ifPresent(() => statSync(path)) : undefined
  if (path && file?.isCharacterDevice()) return { path }
  if (file) throw new ClawError('invalid_config', `${port} is not a serial port. Correct the port.`)
  const wanted = [port && `at ${port}`, serial && `with the serial number ${serial}`]
  throw new ClawError(
    'no_device',
    `there is no port ${wanted.filter(Boolean).join(' ')}. Plug it in, and check that the cable carries data.`,
  )
}

/**
 * For `Board.claims`: the port's real path, under whichever name the config gives it. A serial
 * number alone would not do, since all the ports of one USB device share it.
 */
export async function claimPort(address: PortAddress, root = '/'): Promise<string[]> {
  const { port, serial_number: serial } = address
  if (port !== undefined) return [followLinks(toPath(port, root))]
  const ports = await scanPorts(root)
  const paths = ports
    .filter(({ serialNumber }) => serial && serialNumber?.toLowerCase() === serial.toLowerCase())
    .map(({ path }) => path)
  return paths.length > 0 || !serial ? paths : [`usb:${serial.toLowerCase()}`]
}
