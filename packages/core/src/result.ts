import type { ErrorCode } from './errors.js'

type Data = Record<string, unknown>

/** What every call returns, through every front end. `output` holds the whole answer, briefly. */
export type ToolResult<D = Data> =
  | { success: true; output: string; data: D }
  | { success: false; output: string; error: string; code: ErrorCode; data: Partial<D> & Data }
