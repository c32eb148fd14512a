import { listPorts, type PortAddress } from '@claw/serial'

/** The ports with these USB ids, each pinned by its serial number. It opens none. */
export async function discoverUsb(
  ids: { vendorId: string; productIds: readonly string[] },
  root = '/',
): Promise<{ id: string; settings: PortAddress }[]> {
  const ports = (await listPorts(root)).filter(
    ({ vendorId, productId = '' }) =>
      vendorId === ids.vendorId && ids.productIds.includes(productId),
  )
  return ports.map(({ path, serialNumber }) => {
    // Clones share a serial number.
    const unique = ports.filter((port) => port.serialNumber === serialNumber).length === 1
    return serialNumber && unique
      ? { id: serialNumber, settings: { serial_number: serialNumber } }
      : { id: path, settings: { port: path } }
  })
}

/** A Board's `foundAs`, where discovery names devices `alias` and a number. */
export function foundAsNumbered(alias: string, name = `${alias}0`) {
  if (!name.startsWith(alias) || !/^\d+$/.test(name.slice(alias.length))) return undefined
  return { id: name, name, settings: { serial_number: name } }
}
