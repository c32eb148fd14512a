export { type AuditEntry, readAuditLog } from './audit/audit-reader.js'
export { boot } from './boot.js'
export {
  type BenchIdentity,
  type BenchLocation,
  identifyBench,
  locateBench,
} from './config/identity.js'
export type { Config } from './config/schema.js'
export type { BootOptions } from './config/setup.js'
export { openCallerFiles } from './policy/caller-files.js'
