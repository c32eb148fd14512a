import { type DeviceContext, limits, type Peripheral } from '@claw/core'
import { Connection } from './connection.js'
import { findPort, toPath } from './discovery.js'
import type { OpenLine } from './line.js'
import { openPortOn } from './port.js'
import type { PortInfo } from './port-info.js'
import type { Settings } from './settings.js'
import { createSerialTransport } from './transport.js'

/** What the board takes from the operating system. */
export interface Host {
  /** The folder that holds sys, dev and proc. */
  root: string
  openLine: OpenLine
}

/** Each path with and without `/dev/`, and under both of the names that macOS gives a port. */
export function aliasesOf(...paths: (string | undefined)[]): string[] {
  const all = paths.flatMap((path) => (path ? [path, path.replace('/dev/cu.', '/dev/tty.')] : []))
  return [...new Set(all.flatMap((path) => [path, path.replace(/^\/dev\//, '')]))]
}

function describe(port: Partial<PortInfo>): Record<string, string | undefined> {
  const details = {
    path: port.path,
    stable_path: port.stablePath,
    vendor_id: port.vendorId,
    product_id: port.productId,
    serial_number: port.serialNumber,
    manufacturer: port.manufacturer,
    product: port.product,
  }
  return Object.fromEntries(Object.entries(details).filter(([, value]) => value))
}

export function createSerialPeripheral(
  { name, settings }: { name: string; settings: Settings },
  context: Pick<DeviceContext, 'notify'>,
  { root, openLine }: Host,
): Peripheral {
  const configured = settings.port && toPath(settings.port, root)
  const asConfigured = describe({ path: configured, serialNumber: settings.serial_number })
  let details = asConfigured

  async function locate() {
    try {
      const found = await findPort(settings, root)
      details = describe(found)
      return found
    } catch (error) {
      // The path that this port had may by now be another's.
      details = asConfigured
      throw error
    }
  }

  const connection = new Connection(
    async (options) => openPortOn(openLine, (await locate()).path, options),
    {
      baud: settings.baud_rate,
      dataBits: settings.data_bits,
      parity: settings.parity,
      stopBits: settings.stop_bits,
      flowControl: settings.flow_control,
      dtr: settings.dtr,
      rts: settings.rts,
    },
    settings.buffer_bytes,
  )

  return {
    name,
    boardType: 'serial',
    capabilities: { serial: { maxBytes: limits.transferBytes } },
    transport: createSerialTransport(connection, settings, context),
    get aliases() {
      return aliasesOf(configured, details.path, details.stable_path)
    },
    get details() {
      return details
    },
    async locate() {
      await locate()
    },
    async connect() {
      await connection.open()
    },
    disconnect: () => connection.close('closed'),
    healthCheck: async () => connection.state === 'open' || connection.state === 'released',
    tools: () => [],
    async status() {
      const { line, state, buffer } = connection
      return {
        baud: line?.baud,
        data_bits: line?.dataBits,
        parity: line?.parity,
        stop_bits: line?.stopBits,
        flow_control: line?.flowControl,
        dtr: line?.dtr,
        rts: line?.rts,
        released: state === 'released',
        cursor: buffer.end,
      }
    },
  }
}
