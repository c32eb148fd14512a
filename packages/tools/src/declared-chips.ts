import { type Bench, ClawError, type DeclaredChip } from '@claw/core'

const busOf = ({ chip }: DeclaredChip) => chip?.bus ?? 'i2c'
const keyOf = (name: string) => name.trim().normalize().toLowerCase()
const invalid = (message: string) => new ClawError('invalid_argument', message)

/** The `[[chips]]` on a device. An entry that names no device counts only while one has its bus. */
export function declaredOn(bench: Bench, device: string): DeclaredChip[] {
  return bench.chips.filter((entry) => {
    const bus = busOf(entry)
    if (entry.device === undefined) {
      const [only, other] = bench.devices().filter(({ capabilities }) => capabilities[bus])
      return only?.name === device && !other
    }
    try {
      return bench.findDevice(bus, entry.device).name === device
    } catch (error) {
      // Its own device is away, which says nothing about this one.
      if (ClawError.from(error).code === 'internal') throw error
      return false
    }
  })
}

/** The `[[chips]]` entry of that name, and its device. `advice` ends the error if there is none. */
export function findDeclared(
  args: { name: string; device?: string },
  bench: Bench,
  advice = '',
): { entry: DeclaredChip; device: string } {
  const entry = bench.chips.find(({ name }) => keyOf(name) === keyOf(args.name))
  if (!entry) {
    const names = bench.chips.map(({ name }) => name).join(', ')
    const hint = names ? `It has: ${names}.` : 'It has no [[chips]].'
    const wanted = JSON.stringify(args.name.slice(0, 64))
    throw invalid(`name: the config has no chip ${wanted}. ${hint} ${advice}`.trim())
  }
  const device = bench.findDevice(busOf(entry), args.device ?? entry.device).name
  if (declaredOn(bench, device).includes(entry)) return { entry, device }
  if (entry.device) throw invalid(`"${entry.name}" is on ${entry.device}, not on ${device}.`)
  throw new ClawError(
    'ambiguous_device',
    `several devices have the bus of "${entry.name}". Add "device" to its [[chips]] entry.`,
  )
}
