// What users implement in their own tests. A new required member stops these compiling.
import {
  type Claw,
  ClawError,
  type DeviceContext,
  type ToolContext,
  type ToolResult,
  type Transport,
} from '@claw/core'
import type { AuditEntry, BenchIdentity } from '@claw/runtime'
import type { DeviceControl } from '@claw/tools'

const unsupported = (): never => {
  throw new ClawError('unsupported', 'the double does not do this.')
}

export class EchoClaw implements Claw {
  tools() {
    return [{ name: 'echo', description: 'Echo.', parameters: { type: 'object' }, canWrite: false }]
  }
  plugins() {
    return [{ name: 'echo', status: 'loaded' as const, devices: [] }]
  }
  onToolsChanged() {
    return () => {}
  }
  call = (async (tool: string, args?: object): Promise<ToolResult> => ({
    success: true,
    output: tool,
    data: { ...args },
  })) as Claw['call']
  async close() {}
}

export function createToolContext(transport: Transport): ToolContext {
  const { signal } = new AbortController()
  const capabilities = { i2c: { maxBytes: 32 }, gpio: { pins: [{ name: 'K1' }] } }
  const device = {
    name: 'box0',
    boardType: 'box',
    state: 'connected',
    capabilities,
    details: {},
  } as const
  return {
    chips: [{ name: 'probe' }],
    drivers: [],
    device,
    devices: () => [device],
    findDevice: () => device,
    capability: (name) => (capabilities as never)[name],
    pin: (name) => ({ name, activeLow: false }),
    registerBytes: () => undefined,
    send: (command) => transport.send(command, signal),
    files: { read: unsupported, write: unsupported },
    signal,
    options: {},
    home: '.',
    memory: new Map(),
    progress() {},
    vouchFor: async () => undefined,
  }
}

export const deviceContext: DeviceContext<{ gain: number }> = {
  options: { gain: 1 },
  env: {},
  home: '.',
  safeLevels: () => [],
  notify() {},
}

export const deviceControl: DeviceControl = {
  find: unsupported,
  status: unsupported,
  list: async () => ({ devices: [], notes: [] }),
  stop: async () => ({ stopped: ['box0'], notes: [], failures: [] }),
}

export const identity: BenchIdentity = { home: '.', key: 'key', agent: {}, policyDigest: '' }

export const entry: AuditEntry = {
  id: '1',
  time: '2026-01-01T00:00:00.000Z',
  client: 'test',
  tool: 'echo',
  args: {},
  outcome: 'ok',
  commands: [],
}
