import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { readUsbDevice } from '@claw/posix'
import type { PortInfo } from './port-info.js'

/** serial_core's PORT_UNKNOWN: a slot that the driver reserved, with no UART behind it. */
const PORT_UNKNOWN = '0'
/** From a tty's device up to its USB device: the usb-serial port, the interface, the device. */
const USB_DEPTH = 3

/** Returns nothing for a file that went: hardware and processes do, while they are looked at. */
export function ifPresent<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

export const readText = (...path: string[]) =>
  ifPresent(() => readFileSync(join(...path), 'utf8').trim())

export const readFolder = (...path: string[]) => ifPresent(() => readdirSync(join(...path))) ?? []

export const listProcesses = (root: string) =>
  readFolder(root, 'proc').filter((name) => /^\d+$/.test(name))

function describeUsb(device: string): Partial<PortInfo> {
  let folder = ifPresent(() => realpathSync.native(device))
  for (let depth = 0; folder && depth < USB_DEPTH; depth++, folder = dirname(folder)) {
    const usb = readUsbDevice(folder)
    if (!usb) continue
    const { node: _, ...identity } = usb
    return identity
  }
  return {}
}

/** udev's links in one folder, by the name of the tty that each leads to. */
function readLinks(root: string, kind: 'by-id' | 'by-path'): Map<string, string> {
  const folder = join(root, 'dev/serial', kind)
  const links = readFolder(folder).map((name) => join(folder, name))
  return new Map(links.map((link) => [basename(ifPresent(() => readlinkSync(link)) ?? ''), link]))
}

/** Every tty that has hardware behind it. */
export function scanSysfs(root: string): PortInfo[] {
  const ttys = join(root, 'sys/class/tty')
  const ports = readFolder(ttys)
    .filter((name) => existsSync(join(ttys, name, 'device')))
    .filter((name) => readText(ttys, name, 'type') !== PORT_UNKNOWN)
    .map((name) => ({ path: join(root, 'dev', name), ...describeUsb(join(ttys, name, 'device')) }))
    .filter(({ path }) => existsSync(path))
  if (!ports.some(({ vendorId }) => vendorId)) return ports

  // Adapters with no serial number, or the same one, share a by-id link: it leads to whichever
  // came last. Those are known by their socket.
  const [byId, byPath] = [readLinks(root, 'by-id'), readLinks(root, 'by-path')]
  return ports.map((port) => {
    const alike = ports.filter(({ serialNumber }) => serialNumber === port.serialNumber)
    const unique = port.serialNumber && alike.every(({ path }) => byId.has(basename(path)))
    return { ...port, stablePath: (unique ? byId : byPath).get(basename(port.path)) }
  })
}

/** The `major:minor` of each process's controlling terminal: field 7 of its stat, in proc(5). */
function listTerminals(root: string): Set<string | undefined> {
  return new Set(
    listProcesses(root).map((pid) => {
      const stat = readText(root, 'proc', pid, 'stat') ?? ''
      const device = Number(stat.slice(stat.lastIndexOf(')')).split(' ')[5])
      return `${(device >> 8) & 0xfff}:${(device & 0xff) | ((device >> 12) & 0xfff00)}`
    }),
  )
}

/** Leaves out the kernel's consoles, and any port with a login prompt or a shell on it. */
export function withoutTerminals(ports: PortInfo[], root: string): PortInfo[] {
  const consoles = readText(root, 'sys/class/tty/console/active')?.split(' ') ?? []
  const others = ports.filter(({ path }) => !consoles.includes(basename(path)))
  if (others.length === 0) return others
  const terminals = listTerminals(root)
  return others.filter(
    ({ path }) => !terminals.has(readText(root, 'sys/class/tty', basename(path), 'dev')),
  )
}
