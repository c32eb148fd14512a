import { formatHex, type ToolResult } from '@claw/core'
import { formatAddress } from '../memory.js'
import type { Frame } from '../program/debug-info.js'
import type { Examination, Fault, Status } from './examine.js'

/** With these limits a report stays under 1,500 characters. `data` has the rest. */
const BACKTRACE_CHARACTERS = 560
const NAME_CHARACTERS = 60
const SHOWN_REGISTERS = ['r0', 'r1', 'r2', 'r3', 'sp', 'lr']

const cut = (text: string) =>
  text.length > NAME_CHARACTERS ? `${text.slice(0, NAME_CHARACTERS - 1)}…` : text

const formatWord = (value = 0) => (value > 0xffff ? formatAddress(value) : formatHex(value))

function describeFrame({ pc, symbol, args, file, line }: Frame): string {
  const name = symbol ? `${cut(symbol)}${args ? ` (${cut(args)})` : ''}` : formatAddress(pc)
  return file ? `${name} at ${cut(file.split(/[\\/]/).slice(-2).join('/'))}:${line}` : name
}

function describePlace(pc: number, { backtrace = [] }: Status, symbol?: string): string {
  const [top = { pc, symbol }, caller] = backtrace
  if (top.symbol) return `${formatAddress(pc)} in ${describeFrame({ ...top, args: undefined })}`
  if (!caller?.symbol) return formatAddress(pc)
  return `${formatAddress(pc)}, outside the program, called from ${describeFrame(caller)}`
}

function describeCrash({ exception, cause, address, pc, stack }: Fault, status: Status): string[] {
  const where = address === undefined ? '' : `, at address ${formatAddress(address)}`
  const lines = [`Crashed with a ${exception}: ${cause}${where}.`]
  const onStack = stack === 'process' ? ', on the process stack' : ''
  if (pc !== undefined) lines.push(`Faulting PC: ${describePlace(pc, status)}${onStack}.`)
  const handler = status.symbol ? ` in ${cut(status.symbol)}` : ''
  return [...lines, `The core is ${status.state}${handler}.`]
}

function describeState(status: Status): string[] {
  const { state, pc, symbol, exception } = status
  const handling = exception ? `, handling ${exception}` : ''
  const place = pc === undefined ? '' : ` at ${describePlace(pc, status, symbol)}${handling}`
  return [state === 'halted' ? `Halted${place}.` : `Running${place}, not in a fault handler.`]
}

function describeBacktrace(frames: readonly Frame[] = []): string[] {
  if (frames.length < 2) return []
  const lines = frames.map((frame, index) => `#${index} ${describeFrame(frame)}`)
  let length = 0
  const shown = lines.filter((line) => {
    length += line.length + 1
    return length <= BACKTRACE_CHARACTERS
  })
  return shown.length < lines.length ? [...shown, '…'] : lines
}

export function describeExamination({ status, scene, notes }: Examination): string {
  const registers = SHOWN_REGISTERS.map((name) => `${name}=${formatWord(scene?.[name])}`)
  return [
    ...(status.fault ? describeCrash(status.fault, status) : describeState(status)),
    ...describeBacktrace(status.backtrace),
    ...(scene ? [registers.join(' ')] : []),
    ...notes,
  ].join('\n')
}

/** A result with no undefined members, so that it is the same through every front end. */
export const succeed = (output: string, data: object): ToolResult => ({
  success: true,
  output,
  data: JSON.parse(JSON.stringify(data)),
})
