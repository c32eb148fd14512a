import type { Tool } from '@claw/core'
import type { Validator } from '../validator.js'

/** What is listed of a tool. A batch has this much, and is run as a plan of other tools. */
export interface Listing {
  readonly tool: Omit<Tool, 'execute'>
  readonly validator: Validator
  /**
   * - `shared`: one tool for every device that has what it needs.
   * - `device`: a Peripheral made it, so it may reach the hardware without Commands.
   * - `service`: it works on the bench itself, so it needs no connection, turn or `confirm`.
   */
  readonly kind: 'shared' | 'device' | 'service'
}

/** One way to do a tool. */
export interface Implementation extends Listing {
  readonly tool: Tool
  readonly options?: unknown
}

export const STOP = 'device_stop'
export const isOperatorTool = (name: string) => name.startsWith('operator/')

export const needsOf = ({ needs }: Listing['tool']): readonly string[] =>
  typeof needs === 'string' ? [needs] : (needs ?? [])

/** It runs on a device that the call picks. */
export const needsDevice = (tool: Listing['tool']): boolean =>
  needsOf(tool).length > 0 || tool.serves !== undefined

/** A tool with an argument of that name keeps it. */
export const takesBackground = ({ tool, validator }: Listing): boolean =>
  (tool.background ?? tool.disconnects ?? false) && !validator.accepts('background')
