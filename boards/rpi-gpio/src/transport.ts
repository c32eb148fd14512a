import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Commands, createTransport, type Transport, trackChanges } from '@claw/core'
import type { EdgeListener } from './chip.js'
import type { LineBank } from './line-bank.js'

type Wait = Commands['gpio.wait']

/** A pull of 50 kΩ needs far less than this to charge a long wire. */
const PULL_SETTLE_MS = 1
/** Linux 6.1 does not wake those who wait on a chip that goes, so a wait looks this often. */
const PRESENCE_CHECK_MS = 250

async function waitForEdge(
  bank: LineBank,
  { pin, edge, timeoutMs }: Wait['params'],
  signal: AbortSignal,
): Promise<Wait['response']> {
  // The kernel may still have edges queued from an earlier wait.
  const beganNs = process.hrtime.bigint()
  let end: (outcome: Wait['response'] | ClawError) => void
  const ended = new Promise<Wait['response'] | ClawError>((resolve) => {
    end = resolve
  })
  const listener: EdgeListener = {
    onEdge(value, atNs) {
      const seen = value ? 'rising' : 'falling'
      if (atNs >= beganNs && (edge === 'both' || edge === seen)) end({ edge: seen, value })
    },
    onFault: (error) => end(bank.explain(error)),
  }
  await bank.use([pin], (line) => line(pin).listen(listener), signal)

  const what = edge === 'both' ? 'edge' : `${edge} edge`
  // Where the chip has gone, that is the reason which is given.
  const expire = () =>
    listener.onFault(new ClawError('timeout', `no ${what} on ${pin} in ${timeoutMs} ms.`))
  const cancel = () => end(new ClawError('cancelled', 'the wait was cancelled.'))
  const timer = setTimeout(expire, timeoutMs)
  const presence = setInterval(() => bank.isLive || expire(), PRESENCE_CHECK_MS)
  signal.addEventListener('abort', cancel)
  if (signal.aborted) cancel()
  const outcome = await ended
  clearTimeout(timer)
  clearInterval(presence)
  signal.removeEventListener('abort', cancel)

  // This fails only if the line has gone, which takes nothing from the outcome.
  await Promise.allSettled([bank.use([pin], (line) => line(pin).unlisten(listener))])
  if (outcome instanceof ClawError) throw outcome
  return outcome
}

export const createGpioTransport = (opened: () => LineBank): Transport =>
  createTransport({
    'gpio.read': ({ pins, pull }, signal) =>
      trackChanges((markChanged) =>
        opened().use(
          pins,
          async (line) => {
            if (pull) {
              for (const pin of pins) {
                line(pin).setPull(pull)
                markChanged()
              }
              await sleep(PULL_SETTLE_MS)
            }
            return { values: pins.map((pin) => line(pin).read()) }
          },
          signal,
        ),
      ),

    'gpio.write': ({ pins }, signal) =>
      trackChanges((markChanged) =>
        opened().use(
          pins.map(({ pin }) => pin),
          (line) => {
            for (const { pin, state } of pins) {
              line(pin).write(state)
              markChanged()
            }
            return {}
          },
          signal,
        ),
      ),

    'gpio.wait': (params, signal) => waitForEdge(opened(), params, signal),
  })
