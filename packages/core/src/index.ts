export * as arg from './arg.js'
export type { Caller } from './caller.js'
export type { Capabilities, Capability, Pin, PinCapability } from './capabilities.js'
export type {
  CapabilityDefinition,
  CommandDefinition,
  DeviceView,
  Hold,
  Inspection,
  Reach,
  RuleKey,
  Target,
} from './capability-definition.js'
export type { Chip, ChipLink, DeclaredChip } from './chip.js'
export type { CallOptions, Claw, PluginReport, ToolInfo } from './claw.js'
export type {
  AnyCommand,
  Command,
  Commands,
  I2cOperation,
  Level,
  LineSettings,
  PinState,
  RegisterBytes,
  ResponseTo,
  Send,
} from './commands.js'
export type { DeviceInfo, ResolvedPin } from './device-info.js'
export { ClawError, type ErrorCode } from './errors.js'
export type { BenchEvent, EventFilter } from './events.js'
export type { Field, Parsed } from './field.js'
export type {
  CallOrigin,
  Grant,
  GrantOptions,
  PlannedCall,
  PlannedStep,
  ToolCall,
} from './grant.js'
export type { DeviceUse, Host, Question } from './host.js'
export { limits } from './limits.js'
export type { Peripheral } from './peripheral.js'
export {
  type Board,
  type DeviceContext,
  defineBoard,
  definePlugin,
  type Found,
  type Plugin,
  type PluginContext,
} from './plugin.js'
export { formatCsvRow, valuesOf } from './readings.js'
export { ReceiveBuffer } from './receive-buffer.js'
export type { DeviceRegisters, Register, RegisterAccess, RegisterField } from './registers.js'
export type { ToolResult } from './result.js'
export type { JsonSchema, Schema, StandardSchema } from './schema.js'
export type { StandardTools } from './standard-tools.js'
export { formatBytes, formatHex, formatMemory, nearest, printable, suggest, toHex } from './text.js'
export {
  type Bench,
  defineTool,
  type Files,
  type Footprint,
  type GrowingFile,
  type Tool,
  type ToolContext,
  type ToolHints,
  type ToolScope,
} from './tool.js'
export { trackChanges } from './track-changes.js'
export { type CommandHandlers, createTransport, type Transport } from './transport.js'
