import { type CapabilityDefinition, ClawError, type DeviceView } from '@claw/core'
import {
  type Channel,
  checkLevels,
  findChannel,
  type Levels,
  numberOf,
  type SupplyLimits,
  titleOf,
} from './channels.js'

export interface Setpoints {
  setVolts: number
  setAmps: number
}

export interface Reading extends Setpoints {
  volts: number
  amps: number
  on: boolean
  /** Whether it regulates voltage or current. Absent while it does neither. */
  mode?: 'cv' | 'cc'
}

interface OfChannel {
  channel: number
}

type TurnOn = OfChannel & Required<Levels> & { forMs?: number }

declare module '@claw/core' {
  interface Capabilities {
    readonly supply?: SupplyLimits
  }

  /** Every write is read back, and fails with `verify_failed` if the supply did not take it. */
  interface Commands {
    'supply.read': { params: OfChannel; response: Reading }
    /**
     * Sets the voltage and the current limit, rounded toward zero to the model's step. While the
     * output is on it needs both, since raising either one can raise the other on the rail.
     */
    'supply.set': { params: OfChannel & Levels; response: Setpoints }
    /** Turns the output on, but only if these are the levels that are set. Else it is `busy`. */
    'supply.on': { params: TurnOn; response: undefined }
    'supply.off': { params: OfChannel; response: undefined }
  }
}

function channelOf({ capabilities: { supply } }: DeviceView, given: number): Channel {
  if (!supply) throw new ClawError('unsupported', 'it is not a power supply.')
  return findChannel(supply, String(given))
}

/** What every Command has in common. */
const reach = ({ channel }: Channel) => ({ targets: [{ channel }], params: { channel } })

const outputOf = (channel: Channel) => ({
  output: channel.name ?? `channel ${channel.channel}`,
  label: titleOf(channel),
})

/** The levels as policy's `max_volts` and `max_amps` see them, once the channel allows them. */
export function amountsOf(channel: Channel, { volts, amps }: Levels): Record<string, number> {
  checkLevels(channel, { volts, amps })
  return { ...(volts === undefined ? {} : { volts }), ...(amps === undefined ? {} : { amps }) }
}

export const supplyCapability: CapabilityDefinition = {
  name: 'supply',
  commands: {
    read: {
      inspect: (params: OfChannel, device) => ({
        effect: 'read',
        ...reach(channelOf(device, params.channel)),
      }),
    },
    set: {
      inspect(params: OfChannel & Levels, device) {
        const channel = channelOf(device, params.channel)
        return { effect: 'write', ...reach(channel), amounts: amountsOf(channel, params) }
      },
    },
    on: {
      inspect({ volts = Number.NaN, amps = Number.NaN, ...params }: TurnOn, device) {
        const channel = channelOf(device, params.channel)
        const release = { name: 'supply.off', params: { channel: channel.channel } }
        const timers = { forMs: params.forMs, maxOnMs: channel.maxOnMs }
        return {
          effect: 'write',
          ...reach(channel),
          amounts: amountsOf(channel, { volts, amps }),
          holds: [{ ...outputOf(channel), ...timers, release, guarded: true }],
        }
      },
    },
    off: {
      inspect(params: OfChannel, device) {
        const channel = channelOf(device, params.channel)
        return { effect: 'write', ...reach(channel), holds: [outputOf(channel)] }
      },
    },
  },
  ruleKeys: {
    channel: {
      resolve: (name, { capabilities: { supply } }) => supply && numberOf(supply, name),
    },
  },
  amounts: ['volts', 'amps'],
  describe: ({ model, channels }: SupplyLimits) => ({
    model,
    channels: channels.map(({ channel, name, rating, maxVolts, maxAmps, maxOnMs }) => ({
      channel,
      name,
      rated_volts: rating?.volts,
      rated_amps: rating?.amps,
      max_volts: maxVolts,
      max_amps: maxAmps,
      max_on_ms: maxOnMs,
    })),
  }),
}
