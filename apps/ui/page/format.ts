/** The units that the last word of a value's name can stand for. */
const UNITS = new Map(
  Object.entries({
    c: '°C',
    pa: 'Pa',
    hpa: 'hPa',
    percent: '%',
    volts: 'V',
    amps: 'A',
    watts: 'W',
    v: 'V',
    mv: 'mV',
    a: 'A',
    ma: 'mA',
    w: 'W',
    lux: 'lx',
    ppm: 'ppm',
    hz: 'Hz',
    ms: 'ms',
    mm: 'mm',
    g: 'g',
    dps: '°/s',
    ut: 'µT',
  }),
)
const QUANTITIES = new Map(Object.entries({ volts: 'voltage', amps: 'current', watts: 'power' }))

/** `cabinet.temperature_c` is the label "cabinet temperature" with the unit "°C". */
export function describeValue(name: string): { label: string; unit: string } {
  // A result may be a list of values, as a Modbus point's is.
  if (/^\d+$/.test(name))
    return { label: name === '0' ? 'value' : `value ${Number(name) + 1}`, unit: '' }
  const words = name.split(/[._]/)
  const last = words.at(-1) ?? ''
  const unit = UNITS.get(last) ?? ''
  if (unit) words.splice(-1, 1, QUANTITIES.get(last) ?? '')
  return { label: words.join(' ').trim() || name, unit }
}

const NUMBER = new Intl.NumberFormat('en', { maximumSignificantDigits: 7 })

export const formatValue = (value: unknown) =>
  typeof value === 'number' ? NUMBER.format(value) : String(value ?? '–')

export const formatWord = (value: number) =>
  `0x${value.toString(16).toUpperCase().padStart(8, '0')}`

const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' })

export const formatClock = (time: number | string) =>
  Number.isNaN(Number(new Date(time))) ? String(time) : CLOCK.format(new Date(time))

export function formatDuration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`
  if (ms < 1000) return `${Math.round(ms)} ms`
  if (ms < 60_000) return `${Math.floor(ms / 1000)} s`
  if (ms < 3_600_000) return `${Math.floor(ms / 60_000)} min`
  return `${Math.floor(ms / 3_600_000)} h ${Math.floor((ms % 3_600_000) / 60_000)} min`
}

export const count = (amount: number, noun: string) =>
  `${NUMBER.format(amount)} ${noun}${amount === 1 ? '' : 's'}`
