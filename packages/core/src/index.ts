export * as arg from './arg.js'
export type { Capabilities, Capability, Pin, PinCapability } from './capabilities.js'
export type { Chip, ChipLink, DeclaredChip, RegisterBytes } from './chip.js'
export type { CallOptions, Claw, PluginReport, ToolInfo } from './claw.js'
export type {
  Command,
  Commands,
  I2cOperation,
  Level,
  LineSettings,
  PinState,
  ResponseTo,
} from './commands.js'
export { ClawError, type ErrorCode } from './errors.js'
export type { Field, Parsed } from './field.js'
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
export type { JsonSchema, Schema, StandardSchema } from './schema.js'
export type { StandardTools } from './standard-tools.js'
export { formatBytes, formatHex, formatMemory, nearest, printable, suggest, toHex } from './text.js'
export {
  type Bench,
  type DeviceInfo,
  defineTool,
  type Files,
  type Footprint,
  type ResolvedPin,
  type Send,
  type Tool,
  type ToolContext,
  type ToolHints,
  type ToolResult,
  type ToolScope,
} from './tool.js'
export { type CommandHandlers, createTransport, type Transport } from './transport.js'
