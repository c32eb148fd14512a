import type { Command, DeviceView, Hold, PinState, ResolvedPin, RuleKey } from '@claw/core'

/** Every capability that has pins shares this key. */
export const pinRuleKeys: Record<string, RuleKey> = {
  pins: {
    alone: true,
    parse: String,
    resolve: (name, device) => device.findPin(name),
    describe: (pin) => `to pin ${pin}`,
  },
}

export const isGuarded = ({ safe, maxOnMs }: ResolvedPin) => (safe ?? maxOnMs) !== undefined

export const restingState = ({ safe, activeLow }: ResolvedPin) =>
  (safe ?? Number(activeLow)) ? 'high' : 'low'

export const driveCommand = ({ name }: ResolvedPin, state: PinState['state']): Command => ({
  name: 'gpio.write',
  params: { pins: [{ pin: name, state }] },
})

/** A guarded pin is released to its resting level. Any other is let go as an input. */
export function pinHold(
  device: DeviceView,
  pin: ResolvedPin,
  state: PinState['state'] | 'pwm',
  forMs?: number,
): Hold {
  const guarded = isGuarded(pin)
  const released = guarded ? restingState(pin) : 'input'
  const opposite = state === 'high' ? 'low' : 'high'
  return {
    output: pin.name,
    label: pin.label,
    state: state === 'input' && !guarded ? undefined : state,
    release: state === released ? undefined : driveCommand(pin, released),
    forMs,
    after: forMs && pin.safe === undefined ? driveCommand(pin, opposite) : undefined,
    maxOnMs: pin.maxOnMs,
    guarded,
    volatile: device.capabilities.gpio?.volatile,
  }
}
