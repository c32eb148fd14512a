import type { ToolInfo } from '@claw/core'

const JOB = 'The id that was returned when the job or watch started'
const OVERWRITE = 'Replace the file if it exists'
const OFFSET = 'Where on the chip to start. Default 0'
const MODBUS = {
  unit: "The unit's address. 0 is a broadcast",
  scale: 'The value is the stored number times this',
}

/** For arguments that a model understands by name. `tools/list` has no room for these. */
const DESCRIPTIONS: Record<string, Record<string, string>> = {
  aardvark_configure: { i2c_khz: 'The I2C clock rate' },
  batch: { steps: 'A call, {"tool": ..., "args": ...}, or a pause, {"delay_ms": ...}' },
  debug_read: { overwrite: OVERWRITE },
  device_lock: {
    ttl_ms: 'How long the lock lasts. Default 10 minutes',
    wait_ms: 'How long to wait if the devices are locked',
  },
  job_cancel: { job: JOB },
  job_status: { job: JOB },
  memory_read: { offset: OFFSET, len: 'How many bytes to read', overwrite: OVERWRITE },
  memory_write: { offset: OFFSET, len: 'How many bytes to fill, or to take from a raw file' },
  modbus_read: MODBUS,
  modbus_write: { ...MODBUS, values: 'The values to write' },
  pwm_set: { frequency_hz: 'Cycles per second' },
  watch_start: {
    calls: 'A read, {"tool": ..., "args": ...}',
    every_ms: 'The time between samples',
    overwrite: OVERWRITE,
    until: 'End when a value passes a limit: {"value": ..., "above": ..., "below": ...}',
  },
}

/** The tool as `--help` shows it. A description in its schema comes first. */
export function withArgumentHelp(tool: ToolInfo): ToolInfo {
  const described = Object.entries(tool.parameters.properties ?? {}).map(([name, schema]) => [
    name,
    { description: DESCRIPTIONS[tool.name]?.[name], ...schema },
  ])
  return { ...tool, parameters: { ...tool.parameters, properties: Object.fromEntries(described) } }
}
