import {
  type CapabilityDefinition,
  type Commands,
  formatHex,
  type I2cOperation,
  limits,
  type RegisterBytes,
} from '@claw/core'
import { busPinEffects, checkBytes, describeMaxBytes, EVERY_VALUE, malformed } from '../bus.js'
import { badResponse, checkLength } from '../responses.js'
import { transferTargets } from './reach.js'

type Transfer = Commands['i2c.transfer']

function checkAddress(addr: number): number {
  if (Number.isInteger(addr) && addr >= limits.firstAddress && addr <= limits.lastAddress)
    return addr
  throw malformed(
    `the address ${typeof addr === 'number' ? formatHex(addr) : addr}, outside 0x03-0x77`,
  )
}

/** Only a register number, with a read behind it, changes nothing. Any byte beyond it is data. */
function writesData(operations: I2cOperation[], width: RegisterBytes): boolean {
  const writes = operations.map((operation, index) => {
    if (!('write' in operation)) return false
    const next = operations[index + 1]
    const allowed = next && !('write' in next) ? width : 0
    return checkBytes(operation.write).length > allowed
  })
  return writes.includes(true)
}

export const i2cCapability: CapabilityDefinition = {
  name: 'i2c',
  commands: {
    probe: {
      inspect: ({ addr }: Commands['i2c.probe']['params']) => ({
        effect: 'read',
        targets: [{ addr: checkAddress(addr) }],
      }),
      checkResponse(response?: Commands['i2c.probe']['response']) {
        if (response && ['ack', 'nack', 'busy'].includes(response.state)) return
        throw badResponse('no answer to a probe: { state } must be "ack", "nack" or "busy"')
      },
    },
    transfer: {
      inspect({ addr, operations }: Transfer['params'], device) {
        const width = device.registerBytes(checkAddress(addr))
        return {
          effect: writesData(operations, width ?? 1) ? 'write' : 'read',
          targets: transferTargets(addr, operations, width),
        }
      },
      checkResponse(
        response: Partial<Transfer['response']> | undefined,
        params: Transfer['params'],
      ) {
        const lengths = params.operations.filter((each) => 'read' in each).map(({ read }) => read)
        const reads = lengths.map((len, index) => checkLength(response?.reads?.[index], len))
        return { reads }
      },
    },
  },
  ruleKeys: {
    addr: { describe: (addr) => `at ${formatHex(Number(addr))}` },
    register: { describe: (register) => `to register ${formatHex(Number(register))}` },
  },
  sideEffects({ capability, targets, writes }, { capabilities }) {
    const pins = capabilities.i2c?.pins
    if (!pins || targets === 'device') return []
    if (capability === 'i2c' || targets.some((target) => 'addr' in target))
      return busPinEffects(pins)
    // Toggling SCL and SDA by hand reaches every chip on the bus.
    return pins
      .filter((pin) => writes && targets.some((target) => target.pins === pin))
      .map((pin) => ({
        target: { addr: EVERY_VALUE, register: EVERY_VALUE },
        what: `to I2C pin ${pin}`,
      }))
  },
  describe: describeMaxBytes,
}
