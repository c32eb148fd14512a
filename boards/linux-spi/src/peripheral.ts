import type { Peripheral } from '@claw/core'
import { DeviceFile } from '@claw/posix'
import {
  bufferBytes,
  DEFAULT_BUFFER_BYTES,
  ENABLE_SPI,
  nodeId,
  nodePath,
  type Settings,
} from './discovery.js'
import { openSpidev } from './spidev.js'
import { createSpiTransport } from './transport.js'

const FIXES = {
  no_device: ENABLE_SPI,
  permission: 'Run "sudo usermod -aG spi $USER", then log in again.',
  unsupported: 'The controller lacks this mode, word size or speed. Try mode 0, 8 bits and 1 MHz.',
}

export function createNode(
  name: string,
  node: Settings,
  root = '/',
  open = openSpidev,
): Peripheral {
  const id = nodeId(node)
  const file = new DeviceFile(nodePath(root, node), FIXES, (fd) => open(node, fd))
  const spi = { maxBytes: DEFAULT_BUFFER_BYTES }

  return {
    name,
    boardType: 'linux-spi',
    aliases: [id, `spi${id}`, `spidev${id}`, file.path],
    details: { ...node, path: file.path },
    capabilities: { spi },
    transport: createSpiTransport(file, spi),
    async locate() {
      spi.maxBytes = bufferBytes(root)
      file.locate()
    },
    async connect() {
      spi.maxBytes = bufferBytes(root)
      await file.open()
    },
    disconnect: () => file.close(),
    healthCheck: async () => file.isLive,
    tools: () => [],
  }
}
