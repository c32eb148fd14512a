import {
  type CallOrigin,
  ClawError,
  type Grant,
  type GrantOptions,
  type PluginContext,
  type Send,
  type Tool,
  type ToolCall,
  type ToolContext,
  type ToolResult,
} from '@claw/core'
import type { BenchDevice } from './bench-device.js'
import { EventLog } from './event-log.js'
import { files } from './files.js'
import { Hooks } from './hooks.js'
import { describeStep, type Plan } from './plan.js'
import { chooseDevice, createBench, createScope, required } from './scope.js'
import { acquired } from './send.js'
import { validate } from './validate.js'

interface RunOptions {
  signal?: AbortSignal
  onProgress?(done: number, total?: number): void
}

/** A call or a grant, which a stop of any of its devices ends. */
interface Work {
  plans: Plan[]
  controller: AbortController
}

async function asResult(work: () => Promise<ToolResult>): Promise<ToolResult> {
  try {
    return await work()
  } catch (thrown) {
    const { code, message, data = {} } = ClawError.from(thrown)
    return { success: false, output: '', error: message, code, data }
  }
}

/** Runs one plugin's calls in the runtime's order: plan, admit, guard, execute. */
export class Dispatcher {
  readonly devices = new Map<string, BenchDevice>()
  readonly bench = createBench(() => [...this.devices.values()])
  readonly events = new EventLog()
  readonly hooks = new Hooks()
  readonly #work = new Set<Work>()
  readonly #memory = new Map<string, unknown>()
  #calls = 0

  constructor(
    private readonly tools: readonly Tool[],
    private readonly context: PluginContext,
  ) {}

  /** `on` is the device whose `call` the test used. */
  async plan(
    { tool: name, args = {} }: ToolCall,
    origin: CallOrigin,
    on?: BenchDevice,
  ): Promise<Plan> {
    const devices = on ? [on] : [...this.devices.values()]
    const handedOut = devices.flatMap(({ peripheral }) => peripheral.tools())
    const tool = findTool([...handedOut, ...this.tools, ...this.hooks.tools], name)
    const { device: named, ...rest }: { device?: unknown } = args
    const takesDevice = !on && tool.device === undefined
    const parsed = await validate(tool.parameters, takesDevice ? rest : args, 'invalid_argument')
    const device = on ?? this.#pickDevice(tool, parsed, named)
    const scope = createScope(this.bench, device)
    const step = describeStep(tool, parsed, scope)
    const call = { ...origin, tool: name, args, steps: [step] }
    return { tool, parsed, device, scope, origin, step, call }
  }

  call(
    { tool, args = {} }: ToolCall,
    origin: CallOrigin,
    options: RunOptions = {},
    on?: BenchDevice,
  ): Promise<ToolResult> {
    return asResult(async () => {
      const [start] = this.hooks.starters
      const { background, ...rest }: { background?: unknown } = args
      const request = { tool, args: start ? rest : args }
      const plan = await this.plan(request, origin, on)
      if (start && background) {
        const { signal = new AbortController().signal } = options
        return start(request, this.#createContext(plan, signal, options))
      }
      return this.#run(plan, options, (signal) => this.#admit(plan, signal))
    })
  }

  /** Ends the calls and grants of these devices, or of all, and then makes the devices safe. */
  async stop(reason: string, names?: readonly string[]): Promise<void> {
    const all = [...this.devices.values()]
    const devices = names?.map((name) => chooseDevice(all, name)) ?? all
    for (const { plans, controller } of this.#work) {
      if (names && !plans.some(({ device }) => device && devices.includes(device))) continue
      controller.abort(new ClawError('cancelled', reason))
    }
    this.events.emit('stop', { devices: devices.map(({ name }) => name), reason })
    await Promise.all(devices.map((device) => device.makeSafe()))
  }

  #pickDevice(tool: Tool, parsed: unknown, named: unknown): BenchDevice | undefined {
    const choice = typeof tool.device === 'function' ? tool.device(parsed, this.bench) : tool.device
    if (choice === false) return undefined
    const needs = [tool.needs ?? []].flat()
    const fitting = [...this.devices.values()].filter(
      ({ capabilities }) => needs.length === 0 || needs.some((name) => capabilities[name]),
    )
    return chooseDevice(fitting, choice ?? named, `can run ${tool.name}`)
  }

  async #admit({ call, origin }: Plan, signal: AbortSignal, note = ''): Promise<void> {
    const verdicts = await Promise.all(Array.from(this.hooks.admits, async (check) => check(call)))
    if (!verdicts.includes('ask')) return
    const text = `${note} ${call.tool} ${JSON.stringify(call.args)}`.trim()
    let allowed: boolean | undefined
    for (const ask of this.hooks.approvers) allowed ??= await ask({ ...origin, text, signal })
    if (!allowed) throw new ClawError('denied', `${call.tool} needs approval, and did not get it.`)
  }

  async #grant(
    calls: readonly ToolCall[],
    origin: CallOrigin,
    options: GrantOptions = {},
  ): Promise<Grant> {
    const plans = await Promise.all(calls.map((call) => this.plan(call, origin)))
    const write = options.readsOnly && plans.find(({ step }) => step.writes)
    if (write) throw new ClawError('invalid_argument', `${write.tool.name} writes. Use a read.`)
    const work = { plans, controller: new AbortController() }
    const { signal } = work.controller
    this.#work.add(work)
    for (const plan of plans) await this.#admit(plan, signal, options.note)
    return {
      calls: plans.map(({ call }) => call),
      signal,
      run: (index, given = {}) =>
        asResult(() => {
          const plan = plans[index]
          if (!plan) throw new ClawError('invalid_argument', `the grant has no call ${index}.`)
          return this.#run(plan, {
            ...given,
            signal: AbortSignal.any([signal, given.signal ?? signal]),
          })
        }),
      end: () => {
        this.#work.delete(work)
        work.controller.abort(new ClawError('cancelled', 'the grant has ended.'))
      },
    }
  }

  async #run(
    plan: Plan,
    options: RunOptions,
    admit?: (signal: AbortSignal) => Promise<void>,
  ): Promise<ToolResult> {
    const { tool, parsed, device, origin, step, call } = plan
    const work = { plans: [plan], controller: new AbortController() }
    const signal = AbortSignal.any([work.controller.signal, options.signal ?? []].flat())
    const about = { id: ++this.#calls, client: origin.client, tool: tool.name, args: call.args }
    if (!this.hooks.tools.includes(tool)) this.#work.add(work)
    this.events.emit('call_started', about)
    const result = await asResult(async () => {
      await admit?.(signal)
      signal.throwIfAborted()
      const execute = () => tool.execute(parsed, this.#createContext(plan, signal, options))
      if (!device || tool.device === false) return execute()
      for (const check of this.hooks.guards) {
        await check({ ...origin, ...step, device: device.name, turnsOn: false })
      }
      if (!tool.disconnects) return acquired(device.peripheral, signal, execute)
      await device.peripheral.disconnect()
      return execute()
    })
    this.#work.delete(work)
    const { output, data } = result
    const { code: outcome, error } = result.success ? { code: 'ok', error: undefined } : result
    this.events.emit('call_ended', { ...about, device: device?.name, outcome, error, output, data })
    return result
  }

  #createContext(
    { device, scope, origin, step }: Plan,
    signal: AbortSignal,
    { onProgress }: RunOptions,
  ): ToolContext {
    const send: Send = async (command, ownSignal) => {
      const target = required(device)
      const inspection = target.inspect(command)
      const { effect, targets = [], passive = false, holds = [], capability } = inspection
      const use = { tool: step.tool, device: target.name, writes: effect !== 'read', passive }
      const turnsOn = holds.some(({ release }) => release)
      for (const check of this.hooks.guards) {
        await check({ ...origin, ...use, capability, targets, command, turnsOn })
      }
      if (turnsOn) signal.throwIfAborted()
      return target.send(command, ownSignal ?? signal, inspection) as never
    }
    return {
      ...scope,
      options: this.context.options,
      home: this.context.home,
      configFolder: this.context.configFolder,
      memory: device?.memory ?? this.#memory,
      signal,
      files,
      origin,
      send,
      grant: (calls, options) => this.#grant(calls, origin, options),
      progress: (done, total) => onProgress?.(done, total),
      vouchFor: async () => undefined,
    }
  }
}

function findTool(tools: Tool[], name: string): Tool {
  const tool = tools.find((candidate) => candidate.name === name)
  if (tool) return tool
  const names = [...new Set(tools.map((candidate) => candidate.name))].join(', ') || 'none'
  throw new ClawError('unknown_tool', `there is no tool ${name} here. This plugin has: ${names}.`)
}
