import { defineBoard, type Peripheral } from '@claw/core'
import { claimPort, findPort, openExchange } from '@claw/serial'
import { findPoint } from './capability.js'
import type { Endpoint } from './framing.js'
import { ModbusPeripheral } from './peripheral.js'
import { pointEntry, registerCount } from './point.js'
import { RtuFraming } from './rtu.js'
import { type Settings, SIMULATED, settings } from './settings.js'
import { SimulatedBus } from './simulator.js'
import { TcpFraming } from './tcp.js'
import { decode, encode } from './values.js'

/** A point's name, or its keys as `modbus_read` takes them. */
type Where = string | Record<string, string | number>

/** What `claw.twin(name)` returns for a Modbus device. It can set inputs too. */
export interface ModbusTwin {
  get(where: Where): number[]
  set(where: Where, ...values: number[]): void
}

function simulate({ name, settings }: { name: string; settings: Settings }): Peripheral {
  const bus = new SimulatedBus()
  const find = (where: Where) =>
    findPoint(settings, typeof where === 'string' ? { point: where } : pointEntry.parse(where))
  const twin: ModbusTwin = {
    get(where) {
      const point = find(where)
      return decode(bus.get({ ...point, count: registerCount(point) }), point)
    },
    set(where, ...values) {
      const point = find(where)
      bus.set({ ...point, items: encode(values, point) })
    },
  }
  return new ModbusPeripheral(name, settings, bus.endpoint, twin)
}

const endpointOf = (settings: Settings): Endpoint => ({
  locate: () => findPort(settings),
  async open() {
    const { baud_rate: baud, parity, stop_bits: stopBits, framing, timeout_ms } = settings
    const exchange = await openExchange((await findPort(settings)).path, { baud, parity, stopBits })
    return framing === 'tcp'
      ? new TcpFraming(exchange, timeout_ms)
      : new RtuFraming(exchange, settings)
  },
})

export const modbusBoard = defineBoard({
  type: 'modbus',
  yields: true,
  settings,
  claims: async (entry) => (entry.port === SIMULATED ? [] : claimPort(entry)),
  create: ({ name, settings }) =>
    settings.port === SIMULATED
      ? simulate({ name, settings })
      : new ModbusPeripheral(name, settings, endpointOf(settings)),
  twin: simulate,
})
