import type { CapabilityDefinition, Commands } from '@claw/core'
import { malformed } from '../bus.js'
import { toLevel } from '../responses.js'
import { driveCommand, pinHold, pinRuleKeys, restingState } from './holds.js'

type Read = Commands['gpio.read']
type Write = Commands['gpio.write']['params']

export const gpioCapability: CapabilityDefinition = {
  name: 'gpio',
  pins: { drives: true },
  commands: {
    read: {
      inspect(params: Read['params'], device) {
        const pins = params.pins.map((pin) => device.pin(pin, 'gpio').name)
        return {
          effect: params.pull === undefined ? 'read' : 'adjust',
          targets: pins.map((pin) => ({ pins: pin })),
          params: { pins },
        }
      },
      checkResponse: (
        response: Partial<Read['response']> | undefined,
        { pins }: Read['params'],
      ) => ({
        values: pins.map((_, index) => toLevel(response?.values?.[index], 'values')),
      }),
    },
    write: {
      inspect({ pins, forMs }: Write, device) {
        const changes = pins.map(({ pin, state }) => {
          if (!['low', 'high', 'input'].includes(state)) throw malformed(`the pin state ${state}`)
          return { pin: device.pin(pin, 'gpio'), state }
        })
        return {
          effect: 'write',
          targets: changes.map(({ pin }) => ({ pins: pin.name })),
          params: { pins: changes.map(({ pin, state }) => ({ pin: pin.name, state })) },
          holds: changes.map(({ pin, state }) => pinHold(device, pin, state, forMs)),
        }
      },
      merge: (writes: Write[]) => ({ pins: writes.flatMap(({ pins }) => pins) }),
    },
    wait: {
      inspect(params: Commands['gpio.wait']['params'], device) {
        const pin = device.pin(params.pin, 'gpio').name
        return { effect: 'read', passive: true, targets: [{ pins: pin }], params: { pin } }
      },
      checkResponse: (response?: Commands['gpio.wait']['response']) => ({
        ...response,
        value: toLevel(response?.value, 'value'),
      }),
    },
  },
  ruleKeys: pinRuleKeys,
  safeState: (device) =>
    device
      .namedPins()
      .filter(({ safe }) => safe !== undefined)
      .map((pin) => driveCommand(pin, restingState(pin))),
}
