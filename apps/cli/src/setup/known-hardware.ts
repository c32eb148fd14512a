import { basename, join } from 'node:path'
import { listUsbDevices, type UsbDevice } from '@claw/posix'
import type { InstalledBoard } from './installed-boards.js'
import { list, type Machine, read } from './machine.js'

/** A kind of hardware that has a board package. */
export interface Kind {
  name: string
  plugin: string
  /** The packages that the plugin is built on, and that are not installed with claw itself. */
  builtOn?: string[]
  /** Its nodes in /dev. `udev` matches the same in a rule. */
  nodes?: { pattern: RegExp; udev: string }
  /** Whether a node serves the computer's own parts. The plugin's discovery leaves those out too. */
  isInternal?(machine: Machine, node: string): boolean
  /** Its USB ids, as `vendor:product`. */
  usb?: string[]
  /** It is reached through /dev/bus/usb, and not through a serial port. */
  rawUsb?: boolean
  /** Only one program can use it at a time. */
  exclusive?: boolean
  /** Any computer has some, and only a Raspberry Pi's are what this plugin finds by itself. */
  piOnly?: boolean
}

const LINE_PROTOCOL = ['@claw/line-protocol', '@claw/serial']

const PI_HDMI_ADAPTER = /i2c@7e805000|^fef0[49]500\.i2c|^107d5082[08]0\.i2c/

const SERIAL_PORT: Kind = {
  name: 'serial port',
  plugin: '@claw/serial',
  nodes: { pattern: /^tty(USB|ACM)\d+$/, udev: 'KERNEL=="ttyUSB*|ttyACM*"' },
  exclusive: true,
}

/** What claw's own boards use, listed here so that it shows before their packages are installed. */
export const KINDS: Kind[] = [
  {
    name: 'I2C bus',
    plugin: '@claw/linux-i2c',
    nodes: { pattern: /^i2c-\d+$/, udev: 'SUBSYSTEM=="i2c-dev"' },
    isInternal: (machine, node) =>
      PI_HDMI_ADAPTER.test(read(machine, 'sys/class/i2c-dev', node, 'name')),
  },
  {
    name: 'SPI device',
    plugin: '@claw/linux-spi',
    nodes: { pattern: /^spidev\d+\.\d+$/, udev: 'SUBSYSTEM=="spidev"' },
    // A Pi 5's boot flash.
    isInternal: (machine, node) =>
      node.startsWith('spidev10.') &&
      read(machine, 'proc/device-tree/compatible').includes('brcm,bcm2712'),
  },
  {
    name: 'GPIO chip',
    plugin: '@claw/rpi-gpio',
    nodes: { pattern: /^gpiochip\d+$/, udev: 'SUBSYSTEM=="gpio", KERNEL=="gpiochip*"' },
    piOnly: true,
  },
  SERIAL_PORT,
  {
    name: 'Aardvark',
    plugin: '@claw/aardvark',
    builtOn: ['@claw/datasheet'],
    usb: ['0403:e0d0'],
    rawUsb: true,
    exclusive: true,
  },
  {
    name: 'ST-LINK of a Nucleo',
    plugin: '@claw/nucleo-f401re',
    builtOn: LINE_PROTOCOL,
    usb: ['0483:374b', '0483:3752'],
  },
  {
    name: 'Pico',
    plugin: '@claw/pico',
    builtOn: LINE_PROTOCOL,
    usb: ['2e8a:0003', '2e8a:0005', '2e8a:000f'],
  },
]

const toNodes = (glob: string): Kind['nodes'] => ({
  pattern: new RegExp(`^${glob.replaceAll('.', '\\.').replace('*', '.*')}$`),
  udev: `KERNEL=="${glob}"`,
})

/** What the installed boards say of their hardware, and then `KINDS` for every other board. */
export const listKinds = (boards: InstalledBoard[]): Kind[] => [
  ...boards.flatMap(({ plugin, builtOn, hardware }) =>
    hardware.map(({ node, ...kind }) => ({
      ...kind,
      plugin,
      builtOn,
      nodes: node ? toNodes(node) : undefined,
    })),
  ),
  ...KINDS.filter(
    ({ plugin }) => !boards.some((board) => board.plugin === plugin && board.hardware.length > 0),
  ),
]

/** claw's packages are tarballs, and the script beside them installs all that one needs. */
export const howToInstall = ({ plugin }: Pick<Kind, 'plugin'>): string =>
  `node ./release/add.mjs ${plugin.replace('@claw/', '')}`

/** These plugins and those below them: whoever uses a Pico uses a serial port. */
export function withFoundations(plugins: string[], kinds: Kind[]): string[] {
  const all = plugins.flatMap((name) => [
    name,
    ...(kinds.find(({ plugin }) => plugin === name)?.builtOn ?? []),
  ])
  return all.includes('@claw/line-protocol') ? [...all, ...LINE_PROTOCOL] : all
}

export interface Attached {
  kind: Kind
  /** The node that a user must be allowed to open, and the udev match for it. */
  node?: { path: string; udev: string }
}

export const isRaspberryPi = (machine: Machine): boolean =>
  read(machine, 'proc/device-tree/model').startsWith('Raspberry Pi')

function findNodes(machine: Machine, kind: Kind): Attached[] {
  const { nodes } = kind
  if (!nodes || (kind.piOnly && !isRaspberryPi(machine))) return []
  return list(machine, 'dev')
    .filter((name) => nodes.pattern.test(name) && !kind.isInternal?.(machine, name))
    .map((name) => ({ kind, node: { path: `/dev/${name}`, udev: nodes.udev } }))
}

/** Several boards can serve one USB id. Once one is installed, nobody is asked to install another. */
function findOnUsb(machine: Machine, kinds: Kind[], device: UsbDevice): Attached[] {
  const { vendorId, productId, node: path } = device
  const fitting = kinds.filter(({ usb }) => usb?.includes(`${vendorId}:${productId}`))
  const installed = fitting.filter(({ plugin }) => machine.isInstalled(plugin))
  const udev = `SUBSYSTEM=="usb", ATTR{idVendor}=="${vendorId}", ATTR{idProduct}=="${productId}"`
  return (installed.length > 0 ? installed : fitting).map((kind) =>
    kind.rawUsb ? { kind, node: { path, udev } } : { kind },
  )
}

/** What Linux shows of these kinds, whether or not their packages are installed. */
export const findAttached = (machine: Machine, kinds: Kind[]): Attached[] => [
  ...kinds.flatMap((kind) => findNodes(machine, kind)),
  ...listUsbDevices(join(machine.root, 'sys/bus/usb/devices')).flatMap((device) =>
    findOnUsb(machine, kinds, device),
  ),
]

/** Built-in ports have nodes whether or not they exist, so only a board's discovery knows them. */
export const toSerialPort = (path: string): Attached => ({
  kind: SERIAL_PORT,
  node: { path, udev: `KERNEL=="${basename(path)}"` },
})

export const findAttachedKinds = (machine: Machine, kinds: Kind[]): Kind[] => [
  ...new Set(findAttached(machine, kinds).map(({ kind }) => kind)),
]
