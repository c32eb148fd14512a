import { resolve } from 'node:path'
import type { Bench } from '@claw/core'
import { createDeviceTools } from '@claw/tools'
import { AuditLog } from './audit/audit-log.js'
import { Call, type CallTerms } from './calls/call.js'
import { Dispatcher } from './calls/dispatcher.js'
import { Pacer } from './calls/pacer.js'
import { Planner } from './calls/planner.js'
import { Roster } from './calls/roster.js'
import { Stopper } from './calls/stopper.js'
import { Clients } from './clients.js'
import { benchKey } from './config/bench-key.js'
import { expandHome, type Setup } from './config/setup.js'
import { DeclaredChips } from './declared-chips.js'
import { DeviceChoice, HOW_TO_START } from './devices/device-choice.js'
import { createDeviceControl, surveyDevices } from './devices/device-control.js'
import { DeviceRegistry } from './devices/device-registry.js'
import { Latches } from './devices/latches.js'
import { Events } from './events.js'
import { limitsOf } from './plugins/capability-table.js'
import { Hooks } from './plugins/hooks.js'
import type { PluginLoader } from './plugins/plugin-loader.js'
import { PluginRunner } from './plugins/plugin-runner.js'
import { checkNames } from './policy/config-check.js'
import { createFiles } from './policy/files.js'
import { PolicyFiles } from './policy/policy-files.js'
import type { Layer } from './policy/rule.js'
import { createOperatorTools } from './tools/operator-tools.js'
import { ToolRegistry } from './tools/tool-registry.js'

/** Makes the parts of one bench, and gives each the others that it needs. Only `boot` sees them all. */
export function assemble(setup: Setup, plugins: PluginLoader) {
  const { capabilities } = plugins
  const audit = new AuditLog(setup.dataHome)
  const events = new Events()
  const hooks = new Hooks()
  const roster = new Roster()
  const clients = new Clients((left) => {
    for (const work of roster.all) {
      if (work instanceof Call && work.terms.caller?.left === left) work.withdraw()
    }
  })

  /** The files that claw, or a program that it starts, takes orders from. */
  const protectedFiles = new Set<string>()
  const protectFile = (path: string) => {
    const absolute = resolve(setup.configFolder, expandHome(path))
    protectedFiles.add(absolute)
    return absolute
  }

  const registry: DeviceRegistry = new DeviceRegistry(plugins, {
    setup,
    audit,
    events,
    capabilities,
    protectFile,
    hasRules: (device, key): boolean =>
      policies.policy
        .rulesOn(device)
        .some(({ rules }) => rules.some(({ parts }) => parts.has(key))),
    registerBytes: (device, addr) => chips.registerBytes(device, addr),
    chipsOn: (device) => chips.on(device),
    onChanged: (device) => tools.update(device),
  })
  const choice = new DeviceChoice(registry, plugins)
  const chips: DeclaredChips = new DeclaredChips(setup, plugins, () => registry.all, protectFile)
  const bench: Bench = {
    chips: chips.all,
    drivers: plugins.chips.all,
    devices: () => registry.all.map(({ info }) => info),
    findDevice: (needs, name) =>
      choice.pick({
        purpose: `do ${needs}`,
        fits: (device) => limitsOf(device.capabilities, needs) !== undefined,
        needs: [needs],
        name,
      }).info,
    registersOf: (name) => registry.named(name)?.peripheral?.registers,
  }
  const tools: ToolRegistry = new ToolRegistry(plugins, setup.switches, bench)

  let warnings: string[] = []
  const checkRules = (layers: readonly Layer[]) => {
    warnings = checkNames({ setup, plugins, devices: registry.all, tools }, layers)
    return warnings
  }
  const policies: PolicyFiles = new PolicyFiles(setup, capabilities, {
    validate: checkRules,
    onChanged(problem) {
      if (problem) setup.onWarning?.(problem)
      events.emit(problem ? 'notice' : 'policy', problem ? { message: problem } : {})
    },
  })
  const latches = new Latches(
    setup.dataHome,
    () => benchKey(setup.file, setup),
    (all) => events.emit('latch', { latches: all }),
  )
  const stopper = new Stopper(roster, registry, latches, events)
  const notes = () => [
    ...plugins.notes,
    ...warnings,
    ...(policies.problem ? [policies.problem] : []),
    ...(plugins.entries.length === 0 ? [HOW_TO_START] : []),
  ]
  const operated = { registry, choice, latches, policies, roster, clients, hooks }
  const controlled = { ...operated, chips, capabilities, tools, stopper, notes }
  const control = createDeviceControl(controlled)
  const survey = () => ({
    ...surveyDevices(controlled),
    sensors: bench.drivers.filter(({ measure }) => measure).map(({ name }) => name),
  })
  tools.load([...createDeviceTools(control), ...createOperatorTools({ ...operated, survey })])

  const filesFor = ({ files, typedIn }: CallTerms) =>
    files ?? createFiles({ setup, plugins, policies, protectedFiles }, typedIn)
  const checkpoints = { policies, latches, hooks, pacer: new Pacer() }
  const dispatcher = new Dispatcher({
    facilities: { setup, checkpoints, bench, chips, clients, filesFor },
    planner: new Planner(tools, choice, capabilities, hooks, bench),
    roster,
    tools,
    registry,
    audit,
    events,
  })
  const runner = new PluginRunner({
    setup,
    bench,
    dispatcher,
    stopper,
    choice,
    tools,
    policies,
    hooks,
    events,
  })
  const checkPolicy = () => checkRules(policies.versions.flat())
  return { registry, choice, tools, dispatcher, runner, roster, events, audit, checkPolicy }
}
