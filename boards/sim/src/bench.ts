import { arg, type Plugin } from '@claw/core'
import { type Controls, createControls } from './controls.js'
import type { Parts } from './part.js'
import { SimPeripheral } from './peripheral.js'
import { standardParts } from './standard-parts.js'
import { Wiring } from './wiring.js'

/** A bench as its owner sees it: from the hardware's side. */
export interface SimBench extends Controls {
  /** Discovers this bench. Its state outlives each boot, as real hardware's would. */
  readonly plugin: Plugin
  /** The parts that it was built from. */
  readonly parts: Parts
}

/**
 * Builds a bench from `parts`, by default those of `sim0`. Its device is named for `boardType`,
 * so benches that are booted together each need their own.
 */
export function createBench(parts = standardParts(), { boardType = 'sim' } = {}): SimBench {
  const wiring = new Wiring(parts)
  const id = `${boardType}:0`
  return {
    plugin: {
      name: `${boardType}-bench`,
      apiVersion: 1,
      boards: [
        {
          type: boardType,
          alias: boardType,
          settings: arg.object({}),
          discover: async () => (wiring.pluggedIn ? [{ id, settings: {} }] : []),
          claims: async () => [id],
          create: ({ name }) => new SimPeripheral(name, boardType, wiring),
        },
      ],
    },
    parts,
    ...createControls(wiring),
  }
}
