import { type DeviceContext, defineBoard, type Peripheral } from '@claw/core'
import { claimPort } from '@claw/serial'
import { createGdbPeripheral } from './peripheral.js'
import { createServer, protectFile } from './servers.js'
import { type Settings, SIMULATED, settings } from './settings.js'
import { createSimulatedServer } from './sim/server.js'

/** The device as it is configured, on the simulated target. It starts no server and opens no port. */
function twin(found: { name: string; settings: Settings }, context: DeviceContext): Peripheral {
  const { elf, rtt } = found.settings
  const { server, simulation } = createSimulatedServer({
    elf: elf && protectFile(elf, context),
    rtt,
  })
  const simulated = { ...found.settings, reset_command: undefined }
  return { ...createGdbPeripheral({ ...found, settings: simulated }, context, server), simulation }
}

export const gdbBoard = {
  ...defineBoard({
    type: 'gdb',
    yields: true,
    settings,
    claims: async ({ server }) =>
      server && server !== SIMULATED ? claimPort({ port: server }) : [],
    create: (found, context) =>
      found.settings.server === SIMULATED
        ? twin(found, context)
        : createGdbPeripheral(found, context, createServer(found.settings, context)),
  }),
  twin,
}
