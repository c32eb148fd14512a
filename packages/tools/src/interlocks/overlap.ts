import type { DeclaredChip, PlannedStep, Target } from '@claw/core'

function valuesOverlap(a: Target[string], b: Target[string]): boolean {
  if (typeof a === 'object' && typeof b === 'object') return a[0] <= b[1] && b[0] <= a[1]
  if (typeof b === 'object') return valuesOverlap(b, a)
  if (typeof a !== 'object') return a === b
  return typeof b === 'number' ? a[0] <= b && b <= a[1] : a[1] === Number.POSITIVE_INFINITY
}

/** These are not compared: any register of a sensor, in any table, may change what it reports. */
const INSIDE_A_SENSOR = ['register', 'table']

function targetsOverlap(a: Target, b: Target): boolean {
  const matches = Object.entries(a).flatMap(([key, value]) => {
    const other = b[key]
    return INSIDE_A_SENSOR.includes(key) || other === undefined ? [] : valuesOverlap(value, other)
  })
  return matches.length > 0 && !matches.includes(false)
}

/** A reading sets its I2C switch itself, so what others write to the switch cannot change it. */
export function withoutSwitches(sensor: PlannedStep, chips: readonly DeclaredChip[]): PlannedStep {
  const { targets } = sensor
  if (targets === 'device') return sensor
  const reaches = (addr?: number) => targets.some((target) => target.addr === addr)
  const switches = chips.flatMap(({ addr, via }) => (via && reaches(addr) ? via.addr : []))
  return { ...sensor, targets: targets.filter(({ addr }) => !switches.includes(Number(addr))) }
}

/** Whether a step may reach the chip, pin or channel that the sensor's step reads. */
export function reachesSensor(step: PlannedStep, sensor: PlannedStep): boolean {
  if (step.device === undefined || step.device !== sensor.device) return false
  const [ours, theirs] = [step.targets, sensor.targets]
  if (ours !== 'device' && theirs !== 'device' && ours.length > 0 && theirs.length > 0) {
    return ours.some((a) => theirs.some((b) => targetsOverlap(a, b)))
  }
  // One of the two names no part, as on a serial port or an SPI bus.
  if (step.capability && sensor.capability) return step.capability === sensor.capability
  return ours === 'device' || theirs === 'device' || ours.length === theirs.length
}
