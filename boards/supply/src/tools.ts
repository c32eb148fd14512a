import { setTimeout as sleep } from 'node:timers/promises'
import {
  arg,
  ClawError,
  defineTool,
  type Parsed,
  type ToolContext,
  type ToolResult,
  type ToolScope,
} from '@claw/core'
import { amountsOf, type Reading } from './capability.js'
import { type Channel, findChannel, type Levels, titleOf } from './channels.js'
import { quantity, tidy } from './quantity.js'

const channelField = () =>
  arg.string().describe('Its number, or its name in the config').optional().orEmpty()

const channelOf = (args: { channel?: string }, scope: ToolScope) =>
  findChannel(scope.capability('supply'), args.channel)

const read = ({ channel }: Channel, { send }: ToolContext) =>
  send({ name: 'supply.read', params: { channel } })

function describe(channel: Channel, { on, mode, volts, amps, setVolts, setAmps }: Reading): string {
  const limiting = mode === 'cc' ? ', at its current limit' : ''
  const state = `${titleOf(channel)} is ${on ? 'on' : 'off'}${limiting}`
  return `${state}: ${volts} V, ${amps} A (set to ${setVolts} V, ${setAmps} A)`
}

function report(channel: Channel, reading: Reading, notes: string[] = []): ToolResult {
  const { volts, amps, on, mode, setVolts, setAmps } = reading
  return {
    success: true,
    output: [describe(channel, reading), ...notes].join('. '),
    data: {
      channel: channel.channel,
      ...(channel.name ? { name: channel.name } : {}),
      values: { volts, amps, watts: tidy(Math.abs(volts * amps)) },
      output: on ? 'on' : 'off',
      ...(mode ? { mode } : {}),
      set_volts: setVolts,
      set_amps: setAmps,
    },
  }
}

export const supplyRead = defineTool({
  name: 'supply_read',
  description: "Measure a power supply channel's volts and amps, and read its settings.",
  parameters: arg.object({ channel: channelField() }),
  effect: 'read',
  needs: 'supply',
  yields: true,
  touches: (args, scope) => ({ targets: [{ channel: channelOf(args, scope).channel }] }),
  async execute(args, context) {
    const channel = channelOf(args, context)
    return report(channel, await read(channel, context))
  },
})

const setParameters = arg
  .object({
    channel: channelField(),
    volts: quantity('V').describe('Negative on a negative rail').optional(),
    amps: quantity('A')
      .map((amps, refuse) => (amps >= 0 ? amps : refuse('a current limit is never negative.')))
      .describe('The current limit')
      .optional(),
    output: arg
      .custom({ type: 'string', enum: ['on', 'off'] }, (value) =>
        arg.choice(['on', 'off']).parse(typeof value === 'boolean' ? ['off', 'on'][+value] : value),
      )
      .optional(),
    cycle_ms: arg.milliseconds({ min: 1 }).describe('Off for this long, then on').optional(),
    for_ms: arg.milliseconds({ min: 1 }).describe('Turn it off again after this long').optional(),
  })
  .map((args, refuse) => {
    const turnsOn = args.output === 'on' || args.cycle_ms !== undefined
    if (turnsOn && args.output === 'off') refuse('cycle_ms ends with the output on. Remove output.')
    if (args.for_ms && !turnsOn) refuse('for_ms needs output: "on", or cycle_ms.')
    if (!turnsOn && (args.output ?? args.volts ?? args.amps) === undefined)
      refuse('give volts, amps, output or cycle_ms.')
    return { ...args, turnsOn }
  })

type SetArgs = Parsed<typeof setParameters>

function summarize(channel: Channel, { volts, amps, output, cycle_ms, for_ms }: SetArgs): string {
  const changes = [
    volts !== undefined && `${volts} V`,
    amps !== undefined && `${amps} A limit`,
    cycle_ms ? `off for ${cycle_ms} ms, then on` : output,
    for_ms && `off again after ${for_ms} ms`,
  ]
  return `${titleOf(channel)}: ${changes.filter(Boolean).join(', ')}`
}

/**
 * The levels that the rail will have: those given, and else those that are set. A current limit
 * above the channel's is lowered, since that is safe. A voltage is never guessed.
 */
const completeLevels = ({ maxAmps }: Channel, args: Levels, now: Reading): Required<Levels> => ({
  volts: args.volts ?? now.setVolts,
  amps: args.amps ?? Math.min(now.setAmps, maxAmps ?? now.setAmps),
})

/** A limit may refuse a level that the caller never gave, so the error says where it came from. */
function explainKept(thrown: unknown, args: Levels, now: Reading): unknown {
  const { code, message, data } = ClawError.from(thrown)
  const kept = (['volts', 'amps'] as const).find(
    (key) => args[key] === undefined && message.includes(`max_${key}`),
  )
  if (code !== 'denied' || !kept) return thrown
  const level = kept === 'volts' ? `${now.setVolts} V` : `${now.setAmps} A`
  const hint = `The supply is set to ${level} now. Give a lower value for ${kept}.`
  return new ClawError(code, `${message} ${hint}`, data)
}

async function setLive(channel: Channel, args: SetArgs, now: Reading, context: ToolContext) {
  const { send, signal } = context
  const target = { channel: channel.channel }
  let levels = completeLevels(channel, args, now)
  if (levels.volts !== now.setVolts || levels.amps !== now.setAmps || !args.turnsOn) {
    const set = await send({ name: 'supply.set', params: { ...target, ...levels } })
    levels = { volts: set.setVolts, amps: set.setAmps }
  }
  if (!args.turnsOn) return
  const on = { name: 'supply.on', params: { ...target, ...levels, forMs: args.for_ms } } as const
  if (args.cycle_ms) {
    if (now.on) {
      // This changes nothing, but what would refuse the last step refuses before the power is cut.
      await send(on)
      await send({ name: 'supply.off', params: target })
    }
    // An interlock can read the channel during the wait.
    context.progress(0, args.cycle_ms)
    await sleep(args.cycle_ms, undefined, { signal })
  }
  await send(on)
}

export const supplySet = defineTool({
  name: 'supply_set',
  description:
    "Set a power supply channel's voltage and current limit, turn it on or off, or power-cycle it. " +
    'An output that this turns on goes off when claw exits.',
  parameters: setParameters,
  effect: 'write',
  needs: 'supply',
  keepsReadingsTrue: true,
  yields: true,
  touches(args, scope) {
    const channel = channelOf(args, scope)
    const { maxOnMs } = channel
    if (args.for_ms && maxOnMs && args.for_ms > maxOnMs) {
      const why = `${titleOf(channel)} may be on for ${maxOnMs} ms at most (max_on_ms).`
      throw new ClawError('denied', why)
    }
    // The runtime would refuse too, but only once the levels had been set.
    if (args.turnsOn && !args.for_ms && scope.capability('supply').oneShot) {
      const why = `this command ends at once, so nothing would be left to turn ${titleOf(channel)} off.`
      throw new ClawError('denied', `${why} Add --hold or --for-ms, or run claw serve.`)
    }
    return {
      targets: [{ channel: channel.channel }],
      amounts: amountsOf(channel, args),
      summary: summarize(channel, args),
      makesSafe: args.output === 'off',
    }
  },
  async preview(args, context) {
    const channel = channelOf(args, context)
    return `Now ${describe(channel, await read(channel, context))}.`
  },
  async execute(args, context) {
    const channel = channelOf(args, context)
    const { volts, amps, output, for_ms } = args
    const target = { channel: channel.channel }
    const notes = for_ms ? [`It goes off after ${for_ms} ms`] : []
    if (output === 'off') await context.send({ name: 'supply.off', params: target })
    const now = output === 'off' ? undefined : await read(channel, context)
    if (now && (now.on || args.turnsOn)) {
      await setLive(channel, args, now, context).catch((error) => {
        throw explainKept(error, args, now)
      })
      if (amps === undefined && now.setAmps > (channel.maxAmps ?? now.setAmps))
        notes.push(`The current limit was lowered from ${now.setAmps} A to the config's max_amps`)
    } else if ((volts ?? amps) !== undefined) {
      await context.send({ name: 'supply.set', params: { ...target, volts, amps } })
    }
    const after = await read(channel, context)
    const expectsOn = args.turnsOn ? !for_ms : now?.on
    if (!expectsOn || after.on) return report(channel, after, notes)
    throw new ClawError(
      'verify_failed',
      `${titleOf(channel)} has gone off. If a protection has tripped, clear it at the panel.`,
      report(channel, after).data,
    )
  },
})
