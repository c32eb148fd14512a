import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import chips from '@claw/chips'
import type { Claw } from '@claw/core'
import { boot, type Config } from '@claw/runtime'
import { Bme280, createBench, Ds3231, Eeprom, Tmp102 } from '@claw/sim'

const TRIP_WITHIN_MS = 10_000

const CONFIG: Config = {
  peripherals: {
    devices: [{ name: 'board', board_type: 'sim', pins: { heater: { pin: 7, safe: 'off' } } }],
  },
  policy: { rules: [{ addr: 0x50, access: 'read' }] },
  interlocks: [
    {
      name: 'overheat',
      tool: 'sensor_read',
      args: { addr: 0x76 },
      value: 'temperature_c',
      above: 60,
      every_ms: 500,
    },
  ],
}

export interface DemoBench {
  claw: Claw
  /** Heats the sensor, and resolves once the interlock has stopped the board. */
  overheat(temperatureC: number): Promise<void>
}

/** A simulated board with a heater, a read-only EEPROM and an interlock, for the length of `work`. */
export async function withDemoBench(work: (bench: DemoBench) => Promise<void>): Promise<void> {
  const sensor = new Bme280()
  const { plugin } = createBench({
    i2c: { 72: new Tmp102(), 80: new Eeprom({ chip: '24c32' }), 104: new Ds3231(), 118: sensor },
  })
  // A home of its own: the user's policy cannot change the demo, and the latch ends with it.
  const home = mkdtempSync(join(tmpdir(), 'claw-demo-'))
  const config = { ...CONFIG, plugins: [plugin, chips] }
  const claw = await boot(config, { env: { CLAW_HOME: home }, cwd: home })

  async function overheat(temperatureC: number) {
    sensor.temperatureC = temperatureC
    const signal = AbortSignal.timeout(TRIP_WITHIN_MS)
    for await (const _ of claw.events?.({ after: 0, types: ['stop'], signal }) ?? []) return
    throw new Error('the interlock should have tripped.')
  }

  await work({ claw, overheat })
    .finally(() => claw.close())
    .finally(() => rmSync(home, { recursive: true, force: true }))
}
