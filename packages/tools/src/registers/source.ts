import {
  arg,
  type Bench,
  ClawError,
  type DeclaredChip,
  type DeviceInfo,
  type DeviceRegisters,
  type Footprint,
  type Register,
  type ToolContext,
  type ToolScope,
} from '@claw/core'
import { EVERY_VALUE } from '../bus.js'
import { declaredOn, findDeclared } from '../declared-chips.js'
import { plannedTargets } from '../i2c/reach.js'
import { withSwitch } from '../i2c/switch.js'
import { readAt, readOperations, toPointer, writeAt } from '../i2c/transfer.js'
import { sizeOf } from './bits.js'

/** Whatever has the registers: a declared chip, or a device itself. */
export interface Source extends Omit<DeviceRegisters, 'target'> {
  readonly name: string
  /** Even a read has to send a write that policy cannot tell from any other. */
  readonly writesToRead: boolean
  /** Undefined for the whole device. */
  footprint(registers: readonly Register[]): Footprint | undefined
  reach<T>(context: ToolContext, job: () => Promise<T>): Promise<T>
}

export const sourceFields = {
  name: arg.string().describe('A chip in the config').optional().orEmpty(),
  device: arg.string().describe('Or a device that has registers').optional().orEmpty(),
}

interface SourceArgs {
  name?: string
  device?: string
}

const ADD_A_MAP = 'Add registers = "FILE.toml" to its [[chips]] entry.'

function chipSource(entry: DeclaredChip, scope: ToolScope): Source {
  const { name, addr, via, chip, registerBytes = 1, loadRegisters } = entry
  if (!loadRegisters || addr === undefined) {
    throw new ClawError('invalid_argument', `"${name}" has no register map. ${ADD_A_MAP}`)
  }
  const pointer = ({ address }: Register) => toPointer(address, registerBytes)
  return {
    name,
    load: loadRegisters,
    writesToRead: (via && !chip) || registerBytes > (scope.registerBytes(addr) ?? 1),
    footprint: (registers) => ({
      addr: via ? [addr, via.addr] : addr,
      targets: [
        ...registers.flatMap((register) => {
          const operations = readOperations(pointer(register), sizeOf(register))
          return plannedTargets(scope, addr, pointer(register), operations)
        }),
        ...(via ? [{ addr: via.addr, register: EVERY_VALUE }] : []),
      ],
    }),
    reach: (context, job) => withSwitch(context, entry, job),
    read: (register, send) => readAt(send, addr, pointer(register), sizeOf(register)),
    write: (register, bytes, send) => writeAt(send, addr, pointer(register), bytes),
  }
}

const deviceSource = (name: string, own: DeviceRegisters): Source => ({
  name,
  writesToRead: false,
  load: () => own.load(),
  footprint: (registers) => own.target && { targets: registers.map(own.target, own) },
  reach: (_context, job) => job(),
  read: (register, send) => own.read(register, send),
  write: (register, bytes, send) => own.write(register, bytes, send),
})

const mappedChips = (bench: Bench, device: string) =>
  declaredOn(bench, device).filter(({ loadRegisters }) => loadRegisters)

export const hasRegisters = ({ name }: DeviceInfo, bench: Bench): boolean =>
  Boolean(bench.registersOf?.(name)) || mappedChips(bench, name).length > 0

export function deviceOf({ name, device }: SourceArgs, bench: Bench): string | undefined {
  if (name !== undefined) {
    const found = findDeclared({ name, device }, bench)
    if (found.entry.loadRegisters) return found.device
    throw new ClawError(
      'invalid_argument',
      `"${found.entry.name}" has no register map. ${ADD_A_MAP}`,
    )
  }
  if (bench.devices().some((each) => hasRegisters(each, bench))) return device
  throw new ClawError('unsupported', `no chip or device here has a register map. ${ADD_A_MAP}`)
}

/** The named chip, else the device's own registers, else the only chip on it that has a map. */
export function findSource({ name, device }: SourceArgs, scope: ToolScope): Source {
  if (name !== undefined) return chipSource(findDeclared({ name, device }, scope).entry, scope)
  const deviceName = scope.device?.name ?? ''
  const own = scope.registersOf?.(deviceName)
  if (own) return deviceSource(deviceName, own)
  const chips = mappedChips(scope, deviceName)
  if (chips[0] && !chips[1]) return chipSource(chips[0], scope)
  const names = chips.map((chip) => chip.name).join(', ')
  throw new ClawError('invalid_argument', `name is required. These chips have a map: ${names}.`)
}
