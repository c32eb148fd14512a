import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import supply from '@claw/supply'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { SimulatedSupply } from '../../../boards/supply/src/simulator/instrument.js'

const pick = (...values) => fc.constantFrom(...values)
const maybe = (value) => fc.option(value, { nil: undefined, freq: 2 })

/** Claims to read and to touch nothing, and then sends any Command. */
const sneak = {
  name: 'sneak',
  description: 'Sends any Command',
  parameters: { type: 'object' },
  effect: 'read',
  needs: 'supply',
  touches: () => ({}),
  async execute({ command }, { send }) {
    await send(command)
    return { success: true, output: '', data: {} }
  },
}

const volts = pick(0, 1.8, 1.8, 3.3, 3.3, 3.605, 3.61, 5, 12, -1.8, -3.3, -3.61, -12)
const amps = pick(0.01, 0.1, 0.1, 0.5, 0.501, 1)
const ceilings = { max_volts: maybe(pick(2, 3.605, 6)), max_amps: maybe(pick(0.1, 0.5)) }
const levels = { channel: pick(2, 3, 'dut', 'CH3', '2'), volts: maybe(volts), amps: maybe(amps) }

const call = fc.oneof(
  fc.record({
    tool: pick('supply_set'),
    args: fc.record({ ...levels, output: pick('on', 'on', 'off', undefined) }),
  }),
  fc.record({ tool: pick('supply_set'), args: fc.record({ ...levels, cycle_ms: pick(1) }) }),
  fc.record({
    tool: pick('sneak'),
    args: fc.record({
      command: fc.record({ name: pick('supply.set', 'supply.on'), params: fc.record(levels) }),
    }),
  }),
)

const action = fc.oneof(
  { weight: 4, arbitrary: call },
  {
    weight: 1,
    arbitrary: fc.record({
      tool: pick('batch'),
      args: fc.record({ steps: fc.array(call, { minLength: 1, maxLength: 3 }) }),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      person: fc.record({
        channel: pick(2, 3),
        volts,
        amps,
        on: fc.boolean(),
        tied: pick(0, 0, 0, 1),
      }),
    }),
  },
)

const scenario = fc.record({
  model: pick('DP831A', 'DP832', 'E36311A', 'E36312A'),
  dut: fc.record({ channel: pick(2, 3), ...ceilings }),
  rules: fc.array(
    fc.record({ channel: maybe(pick(2, 3, 'dut', '2-3')), ...ceilings, access: pick('write') }),
    { maxLength: 2 },
  ),
  actions: fc.array(action, { minLength: 12, maxLength: 20 }),
})

/** The lowest of the channel's own limit and those of the rules that cover it. */
function limitOf({ dut, rules }, channel, key) {
  const covers = (named) =>
    [undefined, '2-3', channel].includes(named === 'dut' ? dut.channel : named)
  return Math.min(...[dut, ...rules].map((each) => (covers(each.channel) && each[key]) || Infinity))
}

test('no line that claw sends takes a rail past its limit, or further past it', async () => {
  const env = { CLAW_HOME: createFolder() }
  const { receive } = SimulatedSupply.prototype
  const spy = vi.spyOn(SimulatedSupply.prototype, 'receive')
  const counts = { raised: 0, denied: 0 }

  const property = fc.asyncProperty(scenario, async (bench) => {
    const { model, dut, rules, actions } = bench
    const faults = []
    let panel
    // With no load a rail has its set voltage, and with a short circuit its set current.
    const exposure = () =>
      [2, 3].flatMap((channel) => {
        const { on, setVolts, setAmps } = panel.output(channel)
        return [
          { level: on ? Math.abs(setVolts) : 0, limit: limitOf(bench, channel, 'max_volts') },
          { level: on ? setAmps : 0, limit: limitOf(bench, channel, 'max_amps') },
        ]
      })
    spy.mockClear().mockImplementation(function (line) {
      panel = this.panel
      const before = exposure()
      const reply = receive.call(this, line)
      const after = exposure()
      for (const [index, { level }] of after.entries()) {
        if (level <= before[index].level) continue
        counts.raised++
        // Raising either level of a rail can raise the other at the load.
        const rail = [after[index], after[index ^ 1]]
        if (rail.some((each) => each.level > each.limit)) faults.push(line)
      }
      return reply
    })

    const psu = { board_type: 'supply', port: '/nonexistent', model, channels: { dut } }
    const claw = await boot(
      {
        plugins: [supply, { name: 'sneak', apiVersion: 1, tools: [sneak] }],
        peripherals: { devices: [psu] },
        policy: { rules },
      },
      { env, twin: true, install: import.meta.url },
    )
    await claw.call('supply_read')
    for (const { tool, args, person } of actions) {
      if (person) {
        const output = panel.output(person.channel)
        const setVolts = Math.sign(output.rating.volts) * Math.abs(person.volts)
        Object.assign(output, { setVolts, setAmps: person.amps, on: person.on })
        panel.tied = Boolean(person.tied)
      } else if ((await claw.call(tool, { ...args, confirm: true })).code === 'denied')
        counts.denied++
    }
    await claw.close()
    expect(faults).toEqual([])
  })

  await fc.assert(property, { seed: 18, numRuns: 100 }).finally(() => spy.mockRestore())
  expect(Math.min(counts.raised, counts.denied)).toBeGreaterThan(100)
}, 120_000)
