import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { boot } from '@claw/runtime'
import supply from '@claw/supply'
import { expect, onTestFinished, test } from 'vitest'
import { plugIn } from '../../../boards/supply/test/cables.js'

async function start() {
  const { port, panel, supply: instrument } = await plugIn('DP832')
  const channels = { dut: { channel: 2, max_volts: 5.5 } }
  const devices = [{ board_type: 'supply', port, channels, timeout_ms: 10_000 }]
  const claw = await boot({ plugins: [supply], peripherals: { devices } })
  onTestFinished(() => claw.close())
  const driver = `scpi-pps:conn=tcp-raw/127.0.0.1/${new URL(port).port}`
  const sigrok = async (...words) =>
    (await promisify(execFile)('sigrok-cli', ['-d', driver, '-g', '2', ...words])).stdout.trim()
  return { claw, panel, instrument, sigrok }
}

test("sigrok's DP832 driver reads what claw set", async () => {
  const { claw, panel, sigrok } = await start()
  await claw.call('supply_set', { volts: 3.3, amps: 0.25, output: 'on', confirm: true })
  const numbers = { voltage_target: 3.3, current_limit: 0.25, ovp_threshold: 5.5, current: 0.033 }
  for (const [key, value] of Object.entries(numbers))
    expect(Number(await sigrok('--get', key)), key).toBeCloseTo(value, 6)
  for (const key of ['enabled', 'ovp_enabled']) expect(await sigrok('--get', key), key).toBe('true')
  await claw.call('supply_set', { output: 'off', confirm: true })
  expect(await sigrok('--get', 'enabled')).toBe('false')
  expect(panel.errors).toEqual([])
})

test('claw reads what sigrok set, and refuses to turn on its voltage over the limit', async () => {
  const { claw, panel, sigrok } = await start()
  for (const setting of ['voltage_target=12', 'current_limit=0.05', 'enabled=on'])
    await sigrok('--config', setting, '--set')
  expect((await claw.call('supply_read')).data).toMatchObject({
    values: { volts: 5, amps: 0.05 },
    output: 'on',
    mode: 'cc',
    set_volts: 12,
    set_amps: 0.05,
  })
  expect((await claw.call('supply_read', { channel: 1 })).data.output).toBe('off')
  await sigrok('--config', 'enabled=off', '--set')
  expect((await claw.call('supply_set', { output: 'on', confirm: true })).code).toBe('denied')
  expect(panel.errors).toEqual([])
})
