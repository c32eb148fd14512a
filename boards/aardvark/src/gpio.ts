import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Commands, type PinState } from '@claw/core'
import type { Adapter } from './adapter.js'
import { gpioPinsIn, levelOf, maskOf, modeFreeing, namesOf } from './pins.js'
import type { Session } from './session.js'

/** About what one USB exchange takes. */
const POLL_MS = 2

/** The adapter does not read its outputs back. */
async function sample(session: Session): Promise<number> {
  const { outputs, levels } = session.gpio
  return ((await session.call('gpio_get')) & ~outputs) | (levels & outputs)
}

/** Returns every pin's level, once these pins are GPIO. */
export async function readPins(session: Session, pins: number, pull?: 'up' | 'none') {
  const { mode, pullups } = session.gpio
  const next = modeFreeing(mode, pins)
  if (pull)
    await session.setGpio({ mode: next, pullups: pull === 'up' ? pullups | pins : pullups & ~pins })
  else await session.setMode(next)
  const levels = await sample(session)
  const doubtful = namesOf(session.foreignPins & pins & ~levels).join(', ')
  if (doubtful) {
    session.notify(`If another program left an output on ${doubtful}, it reads 0 at either level.`)
  }
  return levels
}

/** A pin that belongs to a bus is not driven between transfers, so only an output takes it. */
export function writePins(session: Session, pins: PinState[]): Promise<void> {
  let { outputs, levels } = session.gpio
  for (const { pin, state } of pins) {
    const bit = maskOf([pin])
    outputs = state === 'input' ? outputs & ~bit : outputs | bit
    levels = state === 'high' ? levels | bit : levels & ~bit
  }
  return session.setGpio({ mode: modeFreeing(session.gpio.mode, outputs), outputs, levels })
}

/** Polls, because the library's own wait would stop every other call in the process. */
export async function waitForEdge(
  adapter: Adapter,
  { pin, edge, timeoutMs }: Commands['gpio.wait']['params'],
  signal: AbortSignal,
): Promise<Commands['gpio.wait']['response']> {
  const bit = maskOf([pin])
  const poll = (session: Session) => {
    if (gpioPinsIn(session.gpio.mode) & bit) return sample(session)
    throw new ClawError('busy', `a bus call took ${pin} during the wait. Wait on another pin.`)
  }
  const release = adapter.hold()
  try {
    let last = levelOf(await adapter.run((session) => readPins(session, bit), { signal }), pin)
    const deadline = performance.now() + timeoutMs
    do {
      await sleep(POLL_MS)
      const value = levelOf(await adapter.run(poll, { signal }), pin)
      const seen = value ? 'rising' : 'falling'
      if (value !== last && (edge === 'both' || edge === seen)) return { edge: seen, value }
      last = value
    } while (performance.now() < deadline)
    const wanted = edge === 'both' ? 'edge' : `${edge} edge`
    throw new ClawError(
      'timeout',
      `no ${wanted} on ${pin} in ${timeoutMs} ms. It is ${last ? 'high' : 'low'}.`,
      { value: last },
    )
  } finally {
    await release()
  }
}
