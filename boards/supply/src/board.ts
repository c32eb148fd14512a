import { type DeviceContext, defineBoard, type Peripheral } from '@claw/core'
import { claimPort } from '@claw/serial'
import { findChannel } from './channels.js'
import { DEFAULT_MODEL, modelNamed, SIMULATED } from './models.js'
import { limitsOf, type Setup, SupplyPeripheral } from './peripheral.js'
import { type Settings, settings } from './settings.js'
import { SimulatedSupply } from './simulator/instrument.js'
import type { SimulatedOutput } from './simulator/output.js'
import { endpointOf } from './wire.js'

/** What `claw.twin(name)` returns for a supply. */
export interface SupplyTwin {
  /** By its number or its name in the config. The default is that of `supply_read`. */
  channel(channel?: string | number): SimulatedOutput
}

const setupOf = (settings: Settings, { longLived }: DeviceContext): Setup => ({
  ...settings,
  oneShot: longLived === false,
})

function simulate(
  { name, settings }: { name: string; settings: Settings },
  context: DeviceContext,
): Peripheral {
  const model = modelNamed(settings.model) ?? DEFAULT_MODEL
  const { endpoint, panel } = new SimulatedSupply(model)
  const twin: SupplyTwin = {
    channel: (given) => panel.output(findChannel(limitsOf(settings, model), given).channel),
  }
  return new SupplyPeripheral(name, setupOf(settings, context), endpoint, model, twin)
}

export const supplyBoard = defineBoard({
  type: 'supply',
  yields: true,
  settings,
  claims: async (entry) => (entry.model === SIMULATED ? [] : claimPort(entry)),
  create: ({ name, settings }, context) =>
    settings.model === SIMULATED
      ? simulate({ name, settings }, context)
      : new SupplyPeripheral(
          name,
          setupOf(settings, context),
          endpointOf(settings),
          modelNamed(settings.model),
        ),
  twin: simulate,
})
