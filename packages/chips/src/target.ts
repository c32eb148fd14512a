import {
  arg,
  type Bench,
  type Chip,
  ClawError,
  type DeclaredChip,
  type Footprint,
  formatHex,
  nearest,
} from '@claw/core'
import { declaredOn, findDeclared } from '@claw/tools'

/** `device` is among them so that it can be checked against the chip's bus and declaration. */
export const targetFields = {
  name: arg.string().describe('A declared chip').optional().orEmpty(),
  chip: arg.string().describe('Part number').optional().orEmpty(),
  addr: arg.address().optional().orEmpty(),
  device: arg.string().describe('Needed if several fit').optional().orEmpty(),
}

export interface TargetArgs {
  name?: string
  chip?: string
  addr?: number
  device?: string
}

/** The parts that a tool works on. */
export interface Kind {
  /** Completes "is not a ...". */
  noun: string
  fits(chip: Chip): boolean
  /** With `chip` alone, take its first address though it can have others. */
  defaultsAddress?: boolean
}

/** The chip that a call means. */
export interface Target {
  device: string
  /** Absent if the call gave only an address, and the config names no part there. */
  chip?: Chip
  /** Absent on SPI. */
  addr?: number
  declared?: DeclaredChip
}

export const busOf = ({ chip }: { chip?: Chip }): Chip['bus'] => chip?.bus ?? 'i2c'

const invalid = (message: string) => new ClawError('invalid_argument', message)
const quoted = (text: string) => JSON.stringify(text.slice(0, 64))
const names = (named: readonly { name: string }[]) => named.map(({ name }) => name).join(', ')
const spellings = ({ name, aliases = [] }: Chip) => [name, ...aliases]

/** `MPU-6050` and `mpu6050` are one part. */
const plain = (partNumber: string) => partNumber.toLowerCase().replace(/[\s_-]/g, '')

function checkKind(chip: Chip, bench: Bench, { noun, fits }: Kind): Chip {
  if (fits(chip)) return chip
  const known = names(bench.drivers.filter(fits))
  throw invalid(`${chip.name} is not a ${noun} that claw has a driver for. These are: ${known}.`)
}

function findDriver(wanted: string, bench: Bench, kind: Kind): Chip {
  const named = bench.drivers.filter((each) => spellings(each).map(plain).includes(plain(wanted)))
  // A plugin's driver for the part on another bus comes after claw's own.
  const chip = named.findLast(kind.fits) ?? named[0]
  if (chip) return checkKind(chip, bench, kind)
  const fitting = bench.drivers.filter(kind.fits)
  const guess = nearest(wanted, fitting.flatMap(spellings), 2)
  const hint = guess ? `Did you mean "${guess}"?` : `These are known: ${names(fitting)}.`
  throw invalid(`chip: no plugin knows the ${kind.noun} ${quoted(wanted)}. ${hint}`)
}

/** Whether the entry can be that part. One with no driver says only how wide its registers are. */
const canBe = (entry: DeclaredChip, chip?: Chip) =>
  !chip || (entry.chip ? entry.chip === chip : entry.registerBytes === chip.registerBytes)

function contradiction({ name, chip, addr, registerBytes }: DeclaredChip, given: string) {
  const what = chip?.name ?? `register_bytes = ${registerBytes}`
  const where = addr === undefined ? '' : ` at ${formatHex(addr)}`
  return invalid(`the config has "${name}" as ${what}${where}, not ${given}. Correct one of them.`)
}

function byName(name: string, args: TargetArgs, bench: Bench, chip?: Chip): Target {
  const { entry, device } = findDeclared({ ...args, name }, bench, 'Or give chip and addr.')
  if (chip && !canBe(entry, chip)) throw contradiction(entry, chip.name)
  if (args.addr !== undefined && args.addr !== entry.addr) {
    throw contradiction(entry, `at ${formatHex(args.addr)}`)
  }
  return { device, chip: entry.chip ?? chip, addr: entry.addr, declared: entry }
}

function defaultAddress(chip: Chip, { defaultsAddress }: Kind): number {
  const [first, second] = chip.addresses ?? []
  if (first !== undefined && (second === undefined || defaultsAddress)) return first
  const options = chip.addresses?.map((addr) => formatHex(addr)).join(', ') ?? 'any address'
  throw invalid(`addr is required: ${chip.name} can be at ${options}. i2c_scan shows what answers.`)
}

function byPart({ addr, ...args }: TargetArgs, bench: Bench, kind: Kind, chip?: Chip): Target {
  if (chip?.bus === 'spi' && addr !== undefined) {
    throw invalid(`${chip.name} is on SPI, so it takes no addr. To start further in, give offset.`)
  }
  const device = bench.findDevice(busOf({ chip }), args.device).name
  const declared = declaredOn(bench, device).filter((entry) => busOf(entry) === busOf({ chip }))
  const sameParts = declared.filter((entry) => entry.chip === chip)
  const at =
    addr ?? (chip?.bus === 'i2c' && sameParts.length === 0 ? defaultAddress(chip, kind) : undefined)
  const there = at === undefined ? sameParts : declared.filter((entry) => entry.addr === at)
  const fitting = there.filter((entry) => canBe(entry, chip))
  const [entry, other] = fitting
  if (other) throw invalid(`that could be any of ${names(fitting)}. Give its name.`)
  if (chip && there[0] && !entry) throw contradiction(there[0], chip.name)
  return { device, chip: chip ?? entry?.chip, addr: at ?? entry?.addr, declared: entry }
}

/** Finds the chip from `name`, or from `chip` and `addr`, with no I/O. */
export function findTarget(args: TargetArgs, bench: Bench, kind: Kind): Target {
  if (args.name === undefined && args.chip === undefined && args.addr === undefined) {
    const own = bench.chips.filter(({ chip }) => chip && kind.fits(chip))
    const hint = own.length > 0 ? ` The config has: ${names(own)}.` : ''
    throw invalid(`say which ${kind.noun}: give name, or chip and addr.${hint}`)
  }
  const chip = args.chip === undefined ? undefined : findDriver(args.chip, bench, kind)
  const target =
    args.name === undefined ? byPart(args, bench, kind, chip) : byName(args.name, args, bench, chip)
  if (target.chip) checkKind(target.chip, bench, kind)
  return target
}

/** `bme280 at 0x76`, or `outside (bme280 at 0x76)` if the config names it. */
export function describeTarget({ chip, addr, declared }: Target): string {
  const part = `${chip?.name ?? 'the chip'}${addr === undefined ? '' : ` at ${formatHex(addr)}`}`
  return declared ? `${declared.name} (${part})` : part
}

/** What a call on the target reaches, its switch included. */
export function footprintOf({ addr, declared }: Target): Footprint {
  if (addr === undefined) return { bus: 'spi' }
  return { addr: declared?.via ? [addr, declared.via.addr] : addr }
}
