import {
  type Capabilities,
  ClawError,
  createTransport,
  type Peripheral,
  printable,
} from '@claw/core'
import pLimit from 'p-limit'
import { type Channel, findChannel, type SupplyLimits } from './channels.js'
import { Driver } from './driver.js'
import { Link } from './link.js'
import type { Model } from './models.js'
import type { Settings } from './settings.js'
import type { Endpoint, Wire } from './wire.js'

export type Setup = Settings & Pick<SupplyLimits, 'oneShot'>

export function limitsOf({ channels, oneShot }: Setup, model?: Model): SupplyLimits {
  const named = Object.entries(channels).map(
    ([name, entry]): Channel => ({
      channel: entry.channel,
      name,
      maxVolts: entry.max_volts,
      maxAmps: entry.max_amps,
      maxOnMs: entry.max_on_ms,
    }),
  )
  if (!model) return { channels: named, oneShot }
  return {
    model: model.name,
    oneShot,
    channels: model.channels.map((rating, index) => ({
      ...named.find(({ channel }) => channel === index + 1),
      channel: index + 1,
      rating,
    })),
  }
}

export class SupplyPeripheral implements Peripheral {
  readonly boardType = 'supply'
  capabilities: Capabilities & { supply: SupplyLimits }
  #open?: { wire: Wire; link: Link }
  /** A Command is several lines on the wire, and those of two must not mix. */
  readonly #inTurn = pLimit(1)

  readonly transport = createTransport({
    'supply.read': ({ channel }, signal) => this.#drive(channel, signal, (it) => it.read()),
    'supply.set': (params, signal) => this.#drive(params.channel, signal, (it) => it.set(params)),
    'supply.on': (params, signal) => this.#drive(params.channel, signal, (it) => it.turnOn(params)),
    'supply.off': ({ channel }, signal) => this.#drive(channel, signal, (it) => it.turnOff()),
  })

  constructor(
    readonly name: string,
    private readonly settings: Setup,
    private readonly endpoint: Endpoint,
    private readonly model?: Model,
    readonly simulation?: object,
  ) {
    this.capabilities = { supply: limitsOf(settings, model) }
  }

  get details() {
    const { model } = this.capabilities.supply
    return { model, ...(this.simulation ? { simulated: true } : { port: this.settings.port }) }
  }

  async locate(): Promise<void> {
    await this.endpoint.locate()
  }

  async connect(): Promise<void> {
    const wire = await this.endpoint.open()
    try {
      const link = await Link.open(wire, this.model, this.settings.gap_ms)
      const supply = limitsOf(this.settings, link.model)
      for (const [name, { channel }] of Object.entries(this.settings.channels)) {
        if (channel <= supply.channels.length) continue
        const why = `channels.${name}: the ${supply.model} has no channel ${channel}.`
        throw new ClawError('invalid_config', why)
      }
      this.capabilities = { supply }
      this.#open = { wire, link }
    } catch (error) {
      await wire.close()
      throw error
    }
  }

  async disconnect(): Promise<void> {
    const open = this.#open
    this.#open = undefined
    const local = open?.link.dialect.local
    // The cable may be gone, and then so is the need to free the panel.
    if (local) await this.#inTurn(() => open.link.tell(local)).catch(() => {})
    await open?.wire.close()
  }

  healthCheck(): Promise<boolean> {
    return this.#inTurn(() => this.#link.synchronize()).then(
      () => true,
      () => false,
    )
  }

  tools() {
    return []
  }

  async status() {
    return { identity: printable(this.#link.identity) }
  }

  /** A stop turns every output off. An exit ends only the held ones, which the runtime does. */
  async makeSafe(signal: AbortSignal, { exiting = false } = {}): Promise<void> {
    if (exiting) return
    await this.#inTurn(async () => {
      const { channels } = this.capabilities.supply
      const drivers = channels.map((channel) => new Driver(this.#link, channel, signal))
      for (const driver of drivers) await driver.sendOff()
      for (const driver of drivers) await driver.checkOff()
    })
  }

  get #link(): Link {
    if (this.#open) return this.#open.link
    throw new ClawError('disconnected', 'the supply is not connected. Check its cable and power.')
  }

  #drive<T>(number: number, signal: AbortSignal, work: (driver: Driver) => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      const channel = findChannel(this.capabilities.supply, String(number))
      const driver = new Driver(this.#link, channel, signal)
      try {
        return await work(driver)
      } catch (thrown) {
        const { code, message, data } = ClawError.from(thrown)
        throw new ClawError(code, message, { ...data, changed: driver.changed })
      }
    })
  }
}
