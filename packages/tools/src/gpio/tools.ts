import { arg, type Commands, defineTool, type Level, type ResolvedPin, type Send } from '@claw/core'
import { levelName, levelText, pinTitle } from '../pin-text.js'
import { ok } from '../result.js'
import { isGuarded, restingState } from './holds.js'

type Pull = Commands['gpio.read']['params']['pull']

async function readLevel(send: Send, pin: ResolvedPin, pull?: Pull): Promise<Level> {
  const { values } = await send({ name: 'gpio.read', params: { pins: [pin.name], pull } })
  return values[0] as Level
}

const setting = (pin: ResolvedPin, value: Level, forMs?: number) =>
  levelText(pin, value) + (forMs ? ` for ${forMs} ms` : '')

async function writeLevel(send: Send, pin: ResolvedPin, value: Level, forMs?: number) {
  const pins = [{ pin: pin.name, state: levelName(value) } as const]
  await send({ name: 'gpio.write', params: { pins, forMs } })
  return ok(`${pinTitle(pin)} set ${setting(pin, value, forMs)}`, { pin: pin.name, value })
}

function electrical(pin: ResolvedPin, value: Level | 'on' | 'off'): Level {
  if (typeof value === 'number') return value
  return (value === 'on') === pin.activeLow ? 0 : 1
}

export const gpioRead = defineTool({
  name: 'gpio_read',
  description: "Read a pin's level. An output stays an output.",
  parameters: arg.object({
    pin: arg.pin(),
    pull: arg
      .choice(['up', 'down', 'none'])
      .describe('Set the pull resistor first')
      .optional()
      .orEmpty(),
  }),
  effect: 'read',
  needs: 'gpio',
  touches: ({ pin, pull }, scope) => ({
    pins: [scope.pin(pin, 'gpio').name],
    adjusts: pull !== undefined,
  }),
  async execute(args, context) {
    const pin = context.pin(args.pin, 'gpio')
    const value = await readLevel(context.send, pin, args.pull)
    return ok(`${pinTitle(pin)} reads ${value}, ${levelText(pin, value)}`, { pin: pin.name, value })
  },
})

export const gpioWrite = defineTool({
  name: 'gpio_write',
  description:
    "Drive a pin, and hold it. low and high are electrical; on and off follow the pin's active_low.",
  parameters: arg.object({
    pin: arg.pin(),
    value: arg.level(),
    for_ms: arg
      .milliseconds({ min: 1 })
      .describe('Return at once. After this long, go to the safe or opposite level')
      .optional(),
  }),
  effect: 'write',
  needs: 'gpio',
  touches(args, scope) {
    const pin = scope.pin(args.pin, 'gpio')
    const level = electrical(pin, args.value)
    return {
      pins: [pin.name],
      summary: `${pinTitle(pin)} goes ${setting(pin, level, args.for_ms)}`,
      makesSafe: isGuarded(pin) && levelName(level) === restingState(pin),
    }
  },
  execute(args, context) {
    const pin = context.pin(args.pin, 'gpio')
    return writeLevel(context.send, pin, electrical(pin, args.value), args.for_ms)
  },
})

export const gpioToggle = defineTool({
  name: 'gpio_toggle',
  description: 'Drive a pin to the opposite of its current level.',
  parameters: arg.object({ pin: arg.pin() }),
  effect: 'write',
  needs: 'gpio',
  touches(args, scope) {
    const pin = scope.pin(args.pin, 'gpio')
    return { pins: [pin.name], summary: `${pinTitle(pin)} goes to the opposite of its level` }
  },
  async execute(args, context) {
    const pin = context.pin(args.pin, 'gpio')
    return writeLevel(context.send, pin, (await readLevel(context.send, pin)) ? 0 : 1)
  },
})

export const gpioWait = defineTool({
  name: 'gpio_wait',
  description: 'Wait for the next edge on an input pin. Other calls run meanwhile.',
  parameters: arg.object({
    pin: arg.pin(),
    edge: arg
      .choice(['rising', 'falling', 'both'])
      .describe('Default both')
      .default('both')
      .orEmpty(),
    timeout_ms: arg.milliseconds({ min: 1 }).describe('Default 1000').default(1000),
  }),
  effect: 'read',
  needs: 'gpio',
  passive: true,
  startsEarly: true,
  touches: ({ pin }, scope) => ({ pins: [scope.pin(pin, 'gpio').name] }),
  async execute(args, context) {
    const pin = context.pin(args.pin, 'gpio')
    const params = { pin: pin.name, edge: args.edge, timeoutMs: args.timeout_ms }
    const { edge, value } = await context.send({ name: 'gpio.wait', params })
    const output = `${pinTitle(pin)}: ${edge} edge, now ${levelText(pin, value)}`
    return ok(output, { pin: pin.name, edge, value })
  },
})
