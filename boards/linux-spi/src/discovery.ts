import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { arg, ClawError, type Found } from '@claw/core'

/** `/dev/spidev2.1` is bus 2, chip select 1. */
export interface Settings {
  bus: number
  chip_select: number
}

export const DEFAULT_BUFFER_BYTES = 4096

export const ENABLE_SPI =
  'Turn SPI on (on a Raspberry Pi: sudo raspi-config nonint do_spi 0), or add a spidev overlay.'

export const settings = arg.object({
  bus: arg.integer({ max: 32_767 }),
  chip_select: arg.integer({ max: 255 }).default(0),
})

export const nodeId = ({ bus, chip_select }: Settings): string => `${bus}.${chip_select}`

const foundNode = (node: Settings) => ({
  id: nodeId(node),
  name: `spi${nodeId(node)}`,
  settings: node,
})

export const nodePath = (root: string, node: Settings): string =>
  join(root, `dev/spidev${nodeId(node)}`)

/** The most that spidev carries under one chip select. */
export function bufferBytes(root: string): number {
  const file = join(root, 'sys/module/spidev/parameters/bufsiz')
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : DEFAULT_BUFFER_BYTES
}

/** A Pi 5 keeps its bootloader in a flash on bus 10, which is on even when the header's SPI is off. */
function isBootFlash(root: string, { bus }: Settings): boolean {
  const file = join(root, 'proc/device-tree/compatible')
  return bus === 10 && existsSync(file) && readFileSync(file, 'utf8').includes('brcm,bcm2712')
}

/** A Pi's boot flash becomes a device only if the config names it. */
export function discoverNodes(root: string): Found<Settings>[] {
  const all = readdirSync(join(root, 'dev'))
    .flatMap((entry) => {
      const match = /^spidev(\d+)\.(\d+)$/.exec(entry)
      return match ? { bus: Number(match[1]), chip_select: Number(match[2]) } : []
    })
    .sort((a, b) => a.bus - b.bus || a.chip_select - b.chip_select)
  const nodes = all.filter((node) => !isBootFlash(root, node))
  if (nodes.length === 0) {
    const except = all.length > 0 ? " except the Pi's own boot flash" : ''
    throw new ClawError('no_device', `there is no /dev/spidev*${except}. ${ENABLE_SPI}`)
  }
  return nodes.map(foundNode)
}

export function foundAs(name = 'spi0.0'): Found<Settings> | undefined {
  const match = /^(?:spi|(?:\/dev\/)?spidev)(\d+)\.(\d+)$/i.exec(name)
  if (!match) return undefined
  return { ...foundNode({ bus: Number(match[1]), chip_select: Number(match[2]) }), aliases: [name] }
}
