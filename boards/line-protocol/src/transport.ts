import { type Commands, createTransport, type Transport } from '@claw/core'
import { probeI2c, transferI2c, transferSpi } from './bus-commands.js'
import { readAnalog, readPins, setPwm, waitForEdge, writePins } from './pin-commands.js'
import type { Handler, Session } from './session.js'

/** `current` returns the session, or throws why there is none. */
export function createLineTransport(current: () => Session | Promise<Session>): Transport {
  const on =
    <Name extends keyof Commands>(handler: Handler<Name>) =>
    async (params: Commands[Name]['params'], signal: AbortSignal) => {
      const session = await current()
      await session.deadMan.catchUp()
      return handler(session, params, signal)
    }
  return createTransport({
    'gpio.read': on<'gpio.read'>(readPins),
    'gpio.write': on<'gpio.write'>(writePins),
    'gpio.wait': on<'gpio.wait'>(waitForEdge),
    'adc.read': on<'adc.read'>(readAnalog),
    'pwm.set': on<'pwm.set'>(setPwm),
    'i2c.transfer': on<'i2c.transfer'>(transferI2c),
    'i2c.probe': on<'i2c.probe'>(probeI2c),
    'spi.transfer': on<'spi.transfer'>(transferSpi),
  })
}
