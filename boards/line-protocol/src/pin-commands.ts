import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Level, trackChanges } from '@claw/core'
import { numberOf } from './model.js'
import { LARGEST_NUMBER, refusal } from './replies.js'
import type { Handler, Session } from './session.js'

const FULL_DUTY = 65_535
const EDGE_POLL_MS = 10

function requireFeature({ info }: Session, feature: string, what: string): void {
  if (info?.has.includes(feature)) return
  throw refusal('unsupported', `its firmware cannot ${what}: INFO has no "${feature}".`)
}

export const readPins: Handler<'gpio.read'> = async (session, { pins, pull }, signal) => {
  const numbers = pins.map((name) => numberOf(session.model, name, 'gpio'))
  if (pull) requireFeature(session, 'pull', 'set a pull')
  return trackChanges(async (markChanged) => {
    const values: Level[] = []
    for (const pin of numbers) {
      if (pull) {
        await session.link.ask(['GPIO_PULL', pin, pull.toUpperCase()], { signal })
        markChanged()
      }
      const [value] = await session.link.ask(['GPIO_READ', pin], { signal })
      values.push(value === '1' ? 1 : 0)
    }
    return { values }
  })
}

export const writePins: Handler<'gpio.write'> = async (session, { pins }, signal) => {
  for (const { pin, state } of pins) {
    if (state === 'input')
      requireFeature(session, 'release', `let pin ${pin} go, so it stays driven`)
    await session.deadMan.requireFree(pin)
  }
  return trackChanges(async (markChanged) => {
    for (const { pin: name, state } of pins) {
      const pin = numberOf(session.model, name, 'gpio')
      const level = ({ low: 0, high: 1, input: undefined } as const)[state]
      const request =
        level === undefined
          ? (['GPIO_RELEASE', pin] as const)
          : (['GPIO_WRITE', pin, level] as const)
      await session.deadMan.change(name, request, level, signal)
      markChanged()
    }
    return {}
  })
}

/** The firmware counts edges, so a pulse between two polls is not missed. */
export const waitForEdge: Handler<'gpio.wait'> = async (session, params, signal) => {
  const { link, model } = session
  const pin = numberOf(model, params.pin, 'gpio')
  requireFeature(session, 'edges', 'do gpio_wait')
  const deadline = performance.now() + params.timeoutMs
  const boots = link.boots
  const [rises, falls, level] = await link.ask(['GPIO_EDGES', pin], { signal })

  // Where both kinds have come, the first was away from the level at the start.
  const order = level === '1' ? (['falling', 'rising'] as const) : (['rising', 'falling'] as const)
  const wanted = order.filter((edge) => params.edge === 'both' || params.edge === edge)
  for (let last = false; !last; ) {
    await sleep(EDGE_POLL_MS, undefined, { signal })
    last = performance.now() >= deadline
    const now = await link.ask(['GPIO_EDGES', pin], { signal })
    if (link.boots !== boots) {
      throw new ClawError('disconnected', 'the board was reset during the wait. Call again.')
    }
    const seen = { rising: now[0] !== rises, falling: now[1] !== falls }
    const edge = wanted.find((each) => seen[each])
    if (edge) return { edge, value: edge === 'rising' ? 1 : 0 }
  }
  const kind = params.edge === 'both' ? '' : `${params.edge} `
  throw new ClawError('timeout', `no ${kind}edge on pin ${params.pin} in ${params.timeoutMs} ms.`)
}

export const readAnalog: Handler<'adc.read'> = async ({ link, model }, { pin }, signal) => {
  const [volts] = await link.ask(['ADC_READ', numberOf(model, pin, 'adc')], { signal })
  return { volts: Number(volts) }
}

export const setPwm: Handler<'pwm.set'> = async ({ model, deadMan }, params, signal) => {
  const pin = numberOf(model, params.pin, 'pwm')
  const { frequencyHz, duty } = params
  if (!(frequencyHz >= 1 && frequencyHz <= LARGEST_NUMBER && duty >= 0 && duty <= 1)) {
    throw refusal('invalid_argument', `PWM takes 1 to ${LARGEST_NUMBER} Hz, and a duty of 0 to 1.`)
  }
  await deadMan.requireFree(params.pin)
  const request = ['PWM_SET', pin, Math.round(frequencyHz), Math.round(duty * FULL_DUTY)] as const
  const steady = duty === 0 || duty === 1 ? duty : undefined
  const [hz, high] = await deadMan.change(params.pin, request, steady, signal)
  // Five decimals tell the 65536 steps apart.
  return { frequencyHz: Number(hz), duty: Number((Number(high) / FULL_DUTY).toFixed(5)) }
}

/** Lets go of each pin that has PWM, whoever started it, or else drives it low. */
export async function stopPwm(
  { link, info, deadMan }: Session,
  signal: AbortSignal,
): Promise<void> {
  if (!info?.pwm.length) return
  for (const pin of (await deadMan.check()).pwm) {
    await link.ask(info.has.includes('release') ? ['GPIO_RELEASE', pin] : ['GPIO_WRITE', pin, 0], {
      signal,
    })
  }
}
