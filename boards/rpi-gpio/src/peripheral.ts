import { basename } from 'node:path'
import { ClawError, type DeviceContext, type Peripheral } from '@claw/core'
import { headerUsers } from './device-tree.js'
import { findChip, type Settings } from './discovery.js'
import { LineBank } from './line-bank.js'
import { HEADER_LABELS, headerPins, pinsOf } from './pins.js'
import { createGpioTransport } from './transport.js'

/** When a line is released, even after a read, a Pi's kernel makes it a plain GPIO. */
function protectBusPins(context: DeviceContext) {
  const userOf = headerUsers()
  return (pin: string, offset: number): void => {
    // An older runtime has no `namedPins`, and a safe level must still reach its pin.
    const named = context.namedPins?.() ?? context.safeLevels().map((safe) => safe.pin)
    if (named.includes(pin)) return
    const user = userOf(offset)
    if (!user) return
    throw new ClawError(
      'busy',
      `${pin} is in use by ${user}. Even a read would take it from that device until the next ` +
        'boot. Use another pin, or give this one a name under "pins" in the config.',
      { changed: false },
    )
  }
}

export function createGpio(
  name: string,
  settings: Settings,
  context: DeviceContext,
  find = findChip,
): Peripheral {
  const gpio = { pins: headerPins(), volatile: true }
  const details: Record<string, unknown> = { ...settings }
  let bank: LineBank | undefined

  function locate() {
    const chip = find(settings)
    gpio.pins = pinsOf(chip, settings.chip !== undefined)
    Object.assign(details, { path: chip.path, label: chip.label })
    return chip
  }

  function opened(): LineBank {
    if (!bank) throw new ClawError('disconnected', 'the GPIO chip is not open.')
    return bank
  }

  return {
    name,
    boardType: 'rpi-gpio',
    aliases: settings.chip ? [settings.chip, basename(settings.chip)] : [],
    details,
    capabilities: { gpio },
    transport: createGpioTransport(opened),
    locate: async () => void locate(),
    async connect() {
      if (bank) return
      const chip = locate()
      const check = HEADER_LABELS.includes(chip.label) ? protectBusPins(context) : () => {}
      bank = new LineBank(chip, gpio.pins, check)
    },
    async disconnect() {
      const closing = bank?.close(context.safeLevels())
      bank = undefined
      await closing
    },
    healthCheck: async () => bank?.isLive ?? false,
    tools: () => [],
    status: async () => ({ lines: opened().describe() }),
  }
}
