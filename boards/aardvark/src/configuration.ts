import { arg, ClawError, type Parsed, trackChanges } from '@claw/core'
import { SWITCH_ON } from './buses.js'
import { BUSES, levelOf, MODES, namesOf } from './pins.js'
import { QUERY, type Session } from './session.js'
import { i2cKhz, type Settings } from './settings.js'
import { checked, INCOMPATIBLE_DEVICE } from './status-codes.js'

/** The arguments of `aardvark_configure`, and the params of its Command. */
export const changes = arg.object({
  i2c_khz: i2cKhz,
  pullups: arg.boolean().optional().describe('2.2k from SCL and SDA to 3.3 V'),
  target_power: arg.boolean().optional().describe('5 V on pins 4 and 6'),
  mode: arg.choice(MODES).optional().describe('Enabled buses. Other calls switch it as needed'),
})

type Changes = Parsed<typeof changes>

export function checkChanges({ i2c_khz, target_power, mode }: Changes, settings: Settings): void {
  if (target_power && !settings.allow_target_power) {
    throw new ClawError(
      'denied',
      'target power is 5 V, which can destroy a 3.3 V part. The operator can allow it with ' +
        `allow_target_power = true in the config's entry for serial_number "${settings.serial_number}".`,
      { changed: false },
    )
  }
  if (i2c_khz && mode && !(MODES.indexOf(mode) & BUSES.i2c.modeBit)) {
    throw new ClawError('invalid_argument', `mode ${mode} has no I2C. Leave out i2c_khz.`)
  }
}

/** Power goes off first and comes on last, so that no failure leaves it on by surprise. */
export async function configure(
  session: Session,
  { i2c_khz, pullups, target_power, mode }: Changes,
) {
  const steps = [
    target_power === false && (() => session.call('target_power', 0)),
    mode && (() => session.setMode(MODES.indexOf(mode))),
    i2c_khz && (() => session.enable(BUSES.i2c)),
    i2c_khz && (() => session.call('i2c_bitrate', i2c_khz)),
    pullups !== undefined && (() => session.call('i2c_pullup', pullups ? SWITCH_ON : 0)),
    target_power && (() => session.call('target_power', SWITCH_ON)),
  ]
  await trackChanges(async (markChanged) => {
    for (const step of steps) {
      if (!step) continue
      await step()
      markChanged()
    }
  })
}

/** Hardware before 2.00 has jumpers in place of these switches. */
export async function readSwitch(session: Session, name: 'target_power' | 'i2c_pullup') {
  const result = await session.attempt(name, QUERY)
  return result === INCOMPATIBLE_DEVICE ? undefined : checked(name, result) !== 0
}

/** What is in force, whichever program set it. A bus that is off has no rate to give. */
export async function readConfiguration(session: Session) {
  const { mode, outputs, levels } = session.gpio
  return {
    mode: MODES[mode],
    i2c_khz: mode & BUSES.i2c.modeBit ? await session.call('i2c_bitrate', 0) : undefined,
    spi_khz: mode & BUSES.spi.modeBit ? await session.call('spi_bitrate', 0) : undefined,
    pullups: await readSwitch(session, 'i2c_pullup'),
    target_power: await readSwitch(session, 'target_power'),
    gpio_outputs: Object.fromEntries(namesOf(outputs).map((pin) => [pin, levelOf(levels, pin)])),
  }
}
