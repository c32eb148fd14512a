import { type CallOptions, type Claw, ClawError } from '@claw/core'
import { assemble } from './assemble.js'
import { explainConfigError, findMisplacedPlugins } from './config/misplaced-plugins.js'
import type { Config } from './config/schema.js'
import { type BootOptions, readSetup, type Setup } from './config/setup.js'
import { HealthMonitor } from './devices/health-monitor.js'
import { PluginLoader } from './plugins/plugin-loader.js'
import { loadSubstitute } from './plugins/twin.js'
import { shutDown } from './shutdown.js'
import { isOperatorTool } from './tools/implementation.js'

/**
 * Starts a bench from a config file or object; by default `CLAW_CONFIG`, `./claw.toml` or
 * `~/.claw/claw.toml`. It opens no device before the first call, unless the config says so. It
 * rejects only with `invalid_config`: a plugin that fails is reported by `plugins()`.
 */
export async function boot(config?: string | Config, options: BootOptions = {}): Promise<Claw> {
  const setup = await readSetup(config, options)
  return start(setup).catch((error) => explainConfigError(error, setup.file))
}

/** The `[options]` table of a plugin that is not loaded is never checked, so no error shows this. */
async function warnOfPluginsInOptions({ config, file, source, onWarning }: Setup): Promise<void> {
  if (config.plugins.length > 0 || !Object.values(config.options).some(({ plugins }) => plugins))
    return
  const warning = await findMisplacedPlugins(file)
  if (warning) onWarning?.(`${source}: ${warning}`)
}

async function start(setup: Setup): Promise<Claw> {
  if (setup.twin) setup.substitute = await loadSubstitute(setup)
  const plugins = new PluginLoader(setup)
  await plugins.load()
  const { registry, choice, tools, dispatcher, runner, roster, events, audit, checkPolicy } =
    assemble(setup, plugins)
  await registry.load()

  const monitor = new HealthMonitor(registry, setup.config.peripherals.health_interval_ms)
  let closing: Promise<void> | undefined
  const close = () => {
    monitor.stop()
    closing ??= shutDown(setup, registry, roster, () => runner.end()).then(() => {
      events.close()
      audit.close()
    })
    return closing
  }

  try {
    await runner.start(plugins.entries)
    const warnings = checkPolicy()
    const failed = plugins.entries.filter((entry) => entry.report([]).status === 'failed')
    for (const warning of [...failed.flatMap(({ note }) => note ?? []), ...warnings])
      setup.onWarning?.(warning)
    await warnOfPluginsInOptions(setup)
  } catch (error) {
    await close()
    throw error
  }
  if (!setup.oneShot) await monitor.openEarly()

  const call = (tool: string, args?: object, callOptions?: CallOptions) => {
    // An operator who only looks in must not make an idle process take the devices.
    if (!setup.oneShot && !isOperatorTool(String(tool))) monitor.start()
    return dispatcher.call(String(tool), args, callOptions ?? {})
  }
  return {
    tools: () => tools.listed,
    onToolsChanged: (listener) => tools.onChanged(listener),
    plugins: () =>
      plugins.entries.map((entry) =>
        entry.report(
          registry.all.filter(({ origin }) => origin.plugin === entry).map(({ name }) => name),
        ),
      ),
    call: call as Claw['call'],
    events: (filter) => events.read(filter),
    twin<Simulation>(name: string) {
      const simulation = choice.named(name).peripheral?.simulation
      if (simulation) return simulation as Simulation
      throw new ClawError('unsupported', `${name} is not simulated. Boot with twin: true.`)
    },
    close,
  }
}
