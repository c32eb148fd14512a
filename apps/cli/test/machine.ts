import { createFolder } from '@claw/fixtures'

/** A machine whose root is a new folder with these files. */
export const createMachine = (files, { closed = [], missing = [] } = {}) => ({
  root: createFolder(files),
  packageFolders: ['bench/node_modules', 'node_modules'],
  mayOpen: (file) => !closed.some((node) => file.endsWith(node)),
  isInstalled: (name) => !missing.includes(name),
})

export const PI = { 'proc/device-tree/model': 'Raspberry Pi 5 Model B Rev 1.0\0' }

export const AARDVARK = {
  'sys/bus/usb/devices/1-2/idVendor': '0403\n',
  'sys/bus/usb/devices/1-2/idProduct': 'e0d0\n',
  'sys/bus/usb/devices/1-2/busnum': '1\n',
  'sys/bus/usb/devices/1-2/devnum': '12\n',
  'sys/bus/usb/devices/1-2:1.0/bInterfaceClass': 'ff\n',
}
