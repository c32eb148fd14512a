import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { boot, identifyBench } from '@claw/runtime'
import { createBench } from '@claw/sim'
import { onTestFinished } from 'vitest'

export const ASK = '[policy]\naccess = "ask"\n'

const tool = (name, execute) => ({
  name,
  description: `The ${name} tool.`,
  parameters: { type: 'object', properties: {} },
  effect: 'read',
  device: false,
  execute,
})

const plugin = {
  name: 'extras',
  apiVersion: 1,
  tools: [
    tool('count', async (_args, { progress }) => {
      for (const done of [1, 1, 0, 2, 3]) progress(done, 3)
      return { success: true, output: 'Counted', data: {} }
    }),
    tool('circular', async () => {
      const data = {}
      return { success: true, output: 'Done', data: Object.assign(data, { data }) }
    }),
  ],
}

/** A simulated bench under the real runtime. Its `call` records the options that it was given. */
export async function bootSim({ config = '', home = createFolder(), sim = createBench() } = {}) {
  const file = join(createFolder({ 'claw.toml': config }), 'claw.toml')
  const options = { only: [sim.plugin, plugin], env: { CLAW_HOME: home } }
  const identity = await identifyBench(file, options)
  const local = await boot(file, options)
  onTestFinished(() => local.close())
  const calls = []
  const claw = {
    tools: () => local.tools(),
    plugins: () => local.plugins(),
    onToolsChanged: (listener) => local.onToolsChanged(listener),
    events: (filter) => local.events?.(filter) ?? [],
    close: () => local.close(),
    call(tool, args, given) {
      const result = local.call(tool, args, given)
      calls.push({ tool, args, ...given, result })
      return result
    },
  }
  return { claw, local, calls, sim, file, options, identity }
}

/** A bench whose tools only appear when `sim.plugIn()` is called. */
export function bootUnplugged() {
  const sim = createBench()
  sim.unplug()
  return bootSim({ sim, config: '[peripherals]\nhealth_interval_ms = 100\n' })
}
