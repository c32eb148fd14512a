import { resolve } from 'node:path'
import { type DeviceContext, limits, type Peripheral } from '@claw/core'
import { Connection } from './connection.js'
import { findPort, toPath } from './discovery.js'
import type { OpenLine } from './line.js'
import { openPortOn } from './port.js'
import type { PortInfo } from './port-info.js'
import { PortLog } from './port-log.js'
import { DEFAULT_LOG_BYTES, type Settings } from './settings.js'
import { isTcp } from './tcp-address.js'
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

type Context = Pick<DeviceContext, 'notify' | 'protectFile'>

function createLog({ log, log_bytes: maxBytes = DEFAULT_LOG_BYTES }: Settings, context: Context) {
  if (!log) return undefined
  const { protectFile = resolve, notify } = context
  return new PortLog({ path: protectFile(log), older: protectFile(`${log}.1`), maxBytes }, notify)
}

export function createSerialPeripheral(
  { name, settings }: { name: string; settings: Settings },
  context: Context,
  { root, openLine }: Host,
): Peripheral {
  const configured = settings.port && toPath(settings.port, root)
  const asConfigured = describe({ path: configured, serialNumber: settings.serial_number })
  const log = createLog(settings, context)
  const dataOnly = isTcp(settings.port ?? '')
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
    { notify: context.notify, onData: (bytes) => log?.append(bytes) },
  )

  return {
    name,
    boardType: 'serial',
    capabilities: { serial: { maxBytes: limits.transferBytes } },
    transport: createSerialTransport(connection, settings, context, dataOnly),
    opensAtStart: settings.open === 'start',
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
      await log?.check()
      await connection.open()
    },
    async disconnect() {
      await connection.close('closed')
      await log?.flush()
    },
    healthCheck: async () => connection.isHealthy,
    tools: () => [],
    async status() {
      const { state, buffer } = connection
      const line = dataOnly ? undefined : connection.line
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
