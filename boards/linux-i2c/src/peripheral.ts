import type { Peripheral } from '@claw/core'
import { DeviceFile } from '@claw/posix'
import { adapterName, busPath, ENABLE_I2C } from './discovery.js'
import { openAdapter } from './i2c-dev.js'
import { SMBUS_BLOCK_BYTES } from './smbus.js'
import { createI2cTransport, MESSAGE_BYTES } from './transport.js'

const FIXES = {
  no_device: ENABLE_I2C,
  permission: 'Run "sudo usermod -aG i2c $USER", then log in again.',
  bus_fault: 'Check the pull-ups, and look for a chip that holds SDA or SCL low or refuses a byte.',
  unsupported:
    'The adapter has limits of its own: try a shorter transfer, with at most one read, at its end.',
}

export function createBus(name: string, bus: number, root = '/', open = openAdapter): Peripheral {
  const file = new DeviceFile(busPath(root, bus), FIXES, (fd) => open(bus, fd))
  const details = { bus, path: file.path, adapter: undefined as string | undefined }
  const i2c = { maxBytes: MESSAGE_BYTES }

  return {
    name,
    boardType: 'linux-i2c',
    aliases: [`${bus}`, `i2c${bus}`, `i2c-${bus}`, file.path],
    details,
    capabilities: { i2c },
    transport: createI2cTransport(file),
    async locate() {
      details.adapter = adapterName(root, bus)
      file.locate()
    },
    async connect() {
      const { funcs } = await file.open()
      i2c.maxBytes = funcs.i2c ? MESSAGE_BYTES : SMBUS_BLOCK_BYTES
    },
    disconnect: () => file.close(),
    healthCheck: async () => file.isLive,
    tools: () => [],
    status: () => file.run(({ funcs }) => ({ smbus_only: !funcs.i2c })),
  }
}
