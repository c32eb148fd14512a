import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** A USB device, as Linux's sysfs describes it. */
export interface UsbDevice {
  /** Four lower-case hex digits, as `productId` is. */
  vendorId: string
  productId?: string
  serialNumber?: string
  manufacturer?: string
  product?: string
  /** The file in /dev/bus/usb that a program opens to use it without a kernel driver. */
  node: string
}

/** A device can be unplugged while it is being read, and other systems have no sysfs. */
function ifPresent<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

/** Reads one folder of sysfs. Returns nothing if it is not a USB device: an interface, for example. */
export function readUsbDevice(folder: string): UsbDevice | undefined {
  const read = (name: string) => ifPresent(() => readFileSync(join(folder, name), 'utf8').trim())
  const vendorId = read('idVendor')
  if (!vendorId) return undefined
  const place = ['busnum', 'devnum'].map((name) => (read(name) ?? '').padStart(3, '0'))
  return {
    vendorId,
    productId: read('idProduct'),
    serialNumber: read('serial'),
    manufacturer: read('manufacturer'),
    product: read('product'),
    node: `/dev/bus/usb/${place.join('/')}`,
  }
}

/** Lists the attached USB devices, without opening any. */
export function listUsbDevices(folder = '/sys/bus/usb/devices'): UsbDevice[] {
  const names = ifPresent(() => readdirSync(folder).sort()) ?? []
  return names.flatMap((name) => readUsbDevice(join(folder, name)) ?? [])
}
