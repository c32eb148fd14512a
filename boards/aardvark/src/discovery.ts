import { accessSync, constants, existsSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { ClawError, type Found, type PluginContext } from '@claw/core'
import { listUsbDevices } from '@claw/posix'
import { exclusively, type Library, loadLibrary } from './library.js'
import { formatSerial, type Options, type Settings } from './settings.js'
import { checked } from './status-codes.js'

type Context = PluginContext<Options>

/** An adapter's place in the library's list. It changes when another adapter is unplugged. */
export interface Port {
  number: number
  serial: string
  free: boolean
}

const WINDOWS = process.platform === 'win32'
const FILE_NAME = WINDOWS ? 'aardvark.dll' : 'aardvark.so'
const SYSTEM_FOLDERS = WINDOWS ? [] : ['/usr/local/lib', '/usr/lib', '/opt/totalphase']
const USB_SYSFS = process.platform === 'linux' ? '/sys/bus/usb/devices' : undefined
const USB_ID = '0403:e0d0'
const MOST_PORTS = 128
const PORT_NOT_FREE = 0x8000

/** Never the working folder, where the vendor's loader looks too: an agent may write there. */
function findLibrary({ options, env, home }: Context): string {
  const named = options.library ?? env.CLAW_AARDVARK_LIB?.trim()
  const searchPath = (WINDOWS ? env.PATH : env.LD_LIBRARY_PATH)?.split(delimiter) ?? []
  const folders = [home, ...searchPath.filter(isAbsolute), ...SYSTEM_FOLDERS]
  const candidates = named
    ? [join(named, FILE_NAME), named]
    : folders.map((folder) => join(folder, FILE_NAME))
  const path = candidates.find(existsSync)
  if (path) return path
  throw new ClawError(
    'unsupported',
    `${named ? `there is no library at ${named}` : `${FILE_NAME} was not found`}. Get the ` +
      `Aardvark Software API from totalphase.com. Put ${FILE_NAME} in ${home}, or give its ` +
      'path in the library option or CLAW_AARDVARK_LIB.',
  )
}

/** The folders of the USB devices that Linux knows. Other systems have none. */
function findUsbFolder({ options }: Context): string | undefined {
  const folder = options.usb_sysfs ?? USB_SYSFS
  try {
    if (folder) accessSync(folder, constants.R_OK)
    return folder
  } catch {
    throw new ClawError(
      'no_device',
      `this machine shows no USB: ${folder} cannot be read. Pass USB through to the ` +
        'container or virtual machine.',
    )
  }
}

export async function openLibrary(context: Context): Promise<Library> {
  const path = findLibrary(context)
  // Without this folder, versions 5.70 and 6.00 crash the process as soon as they look for a port.
  findUsbFolder(context)
  return loadLibrary(path)
}

/** Opens no adapter. Call it inside `exclusively`. */
export async function listPorts(library: Library): Promise<Port[]> {
  const [words, ids] = [new Uint16Array(MOST_PORTS), new Uint32Array(MOST_PORTS)]
  const total = await library('find_devices_ext', MOST_PORTS, words, MOST_PORTS, ids)
  return Array.from(words.subarray(0, checked('find_devices_ext', total)), (word, index) => ({
    number: word & ~PORT_NOT_FREE,
    serial: formatSerial(ids[index] ?? 0),
    free: !(word & PORT_NOT_FREE),
  }))
}

/** The port of the adapter with this serial number, if it is free. */
export async function findPort(library: Library, serial: string, context: Context): Promise<Port> {
  const ports = await listPorts(library)
  const port = ports.find((candidate) => candidate.serial === serial)
  if (port?.free) return port
  if (port) throw whyNotFree(context)
  const others = ports.map((other) => other.serial).join(', ')
  throw new ClawError(
    'no_device',
    `Aardvark ${serial} is not plugged in. Check its USB cable` +
      (others ? `, or serial_number: found ${others}.` : '.'),
  )
}

/** The library says the same of an adapter that is in use and of one that it may not open. */
export function whyNotFree(context: Context): ClawError {
  const nodes = listUsbDevices(findUsbFolder(context))
    .filter(({ vendorId, productId }) => `${vendorId}:${productId}` === USB_ID)
    .map(({ node }) => node)
  const udev = `add a udev rule that grants access to USB id ${USB_ID}, and plug it in again`
  if (nodes.length > 0 && !nodes.some(isWritable)) {
    return new ClawError('permission', `cannot open ${nodes.join(' or ')}: ${udev}.`)
  }
  return new ClawError(
    'busy',
    'another program is using the adapter. Disconnect it there, in Control Center for one' +
      (nodes.every(isWritable) ? '.' : `. If none is, ${udev}.`),
  )
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK)
    return true
  } catch {
    return false
  }
}

export async function discover(context: Context): Promise<Found<Settings>[]> {
  const library = await openLibrary(context)
  const serials = (await exclusively(() => listPorts(library))).map((port) => port.serial)
  if (serials.length === 0) {
    throw new ClawError('no_device', 'no Aardvark is plugged in. Check its USB cable.')
  }
  return serials.sort().map((serial) => ({ id: serial, settings: { serial_number: serial } }))
}
