import {
  type Capabilities,
  ClawError,
  limits,
  type Peripheral,
  type Tool,
  type Transport,
} from '@claw/core'
import { type Controls, createControls } from './controls.js'
import { listPins } from './pin-table.js'
import { createSimTransport } from './transport.js'
import type { Wiring } from './wiring.js'

const BUS = { maxBytes: limits.transferBytes }

export class SimPeripheral implements Peripheral {
  readonly details = { simulated: true }
  readonly capabilities: Capabilities
  readonly transport: Transport

  constructor(
    readonly name: string,
    readonly boardType: string,
    private readonly wiring: Wiring,
  ) {
    this.capabilities = {
      ...(wiring.i2c && { i2c: BUS }),
      ...(wiring.spi && { spi: BUS }),
      // The bench lives in this process's memory, so its outputs end with it.
      gpio: { pins: listPins('gpio'), volatile: true },
      adc: { pins: listPins('adc') },
      pwm: { pins: listPins('pwm') },
      ...(wiring.uart && { serial: BUS }),
    }
    this.transport = createSimTransport(wiring)
  }

  get simulation(): Controls {
    return createControls(this.wiring)
  }

  async locate(): Promise<void> {
    if (!this.wiring.pluggedIn) {
      throw new ClawError('no_device', 'the bench is unplugged. Call its plugIn().')
    }
  }

  async connect(): Promise<void> {
    await this.locate()
    this.wiring.setConnected(true)
  }

  async disconnect(): Promise<void> {
    this.wiring.setConnected(false)
  }

  async healthCheck(): Promise<boolean> {
    return this.wiring.connected
  }

  tools(): Tool[] {
    return []
  }

  async status(): Promise<object> {
    return { driven: this.wiring.pins.outputs() }
  }

  async makeSafe(): Promise<void> {
    this.wiring.checkConnected()
    this.wiring.pins.stopPwm()
  }
}
