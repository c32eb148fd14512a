// A user's exhaustive tables and switches. A new member of one of these unions stops them compiling.
import type {
  Capability,
  Chip,
  Commands,
  DeviceInfo,
  ErrorCode,
  Footprint,
  I2cOperation,
  Level,
  LineSettings,
  PinCapability,
  PinState,
  PluginReport,
  RegisterBytes,
  Tool,
} from '@claw/core'
import type { AuditEntry, Config } from '@claw/runtime'

/** Compiles only if `members` are all of the union, and nothing else. */
const exactly =
  <Union>() =>
  <const Members extends readonly Union[]>(
    ...members: Members & ([Union] extends [Members[number]] ? unknown : never)
  ) =>
    members

export const CODES = exactly<ErrorCode>()(
  'invalid_argument',
  'invalid_config',
  'unknown_tool',
  'confirmation_required',
  'denied',
  'no_device',
  'ambiguous_device',
  'unsupported',
  'no_ack',
  'bus_fault',
  'busy',
  'permission',
  'timeout',
  'disconnected',
  'protocol',
  'verify_failed',
  'cancelled',
  'internal',
)
exactly<AuditEntry['outcome']>()('ok', 'unknown', ...CODES)
exactly<Capability>()('i2c', 'spi', 'gpio', 'adc', 'pwm', 'serial')
exactly<PinCapability>()('gpio', 'adc', 'pwm')
exactly<keyof Commands>()(
  'i2c.transfer',
  'i2c.probe',
  'spi.transfer',
  'gpio.read',
  'gpio.write',
  'gpio.wait',
  'adc.read',
  'pwm.set',
  'serial.write',
  'serial.read',
  'serial.control',
)
exactly<DeviceInfo['state']>()('ready', 'connected', 'offline')
exactly<PluginReport['status']>()('loaded', 'skipped', 'failed')
exactly<Level>()(0, 1)
exactly<PinState['state']>()('low', 'high', 'input')
exactly<RegisterBytes>()(0, 1, 2)
exactly<Chip['bus']>()('i2c', 'spi')
exactly<Footprint['bus']>()('i2c', 'spi', undefined)
exactly<Extract<Tool['effect'], string>>()('read', 'write')
exactly<LineSettings['parity']>()('none', 'even', 'odd')
exactly<LineSettings['flowControl']>()('none', 'rtscts', 'xonxoff')
exactly<NonNullable<Config['policy']>['access']>()('write', 'ask', 'read', 'none', undefined)

export const lengthOf = (operation: I2cOperation): number =>
  'write' in operation ? operation.write.length : operation.read
