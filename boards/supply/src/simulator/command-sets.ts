import type { DialectName } from '../models.js'
import { PROTECTION_HEADROOM, type SimulatedOutput } from './output.js'
import { outOfRange, type Panel, within } from './panel.js'

/** `output` is the channel that the command names, or else the selected one. */
type Handler = (output: SimulatedOutput, value: string, panel: Panel) => unknown

export interface CommandSet {
  identity(model: string): string
  readonly terminator: string
  /**
   * Each key is a whole command, as a pattern. In it, `#` is a channel, `%` a value, and square
   * brackets mark what can be left out. A query's handler returns the reply.
   */
  readonly commands: Record<string, Handler>
}

const toFlag = (value: string) =>
  ({ ON: true, 1: true, OFF: false, 0: false })[value] ?? outOfRange()
const onOff = (on: boolean) => (on ? 'ON' : 'OFF')
const exponent = (value: number) => `${value < 0 ? '' : '+'}${value.toExponential(8).toUpperCase()}`
const nothing = () => {}

const setVolts: Handler = (output, value, panel) => panel.setVolts(output, value)
const setAmps: Handler = (output, value) => {
  output.setAmps = within(value, output.rating.amps)
}
const turn: Handler = (output, value) => {
  output.on = toFlag(value)
}
const select: Handler = (output, _, panel) => {
  panel.selected = panel.outputs.indexOf(output) + 1
}

const rigol: CommandSet = {
  identity: (model) => `RIGOL TECHNOLOGIES,${model},DP8A000001,00.01.14`,
  terminator: '\n',
  commands: {
    'INST:NSEL #': select,
    '[SOUR[#]:]VOLT %': setVolts,
    '[SOUR[#]:]VOLT?': ({ setVolts }) => setVolts.toFixed(3),
    '[SOUR[#]:]CURR %': setAmps,
    '[SOUR[#]:]CURR?': ({ setAmps }) => setAmps.toFixed(3),
    'MEAS:VOLT?[ CH#]': ({ volts }) => volts.toFixed(4),
    'MEAS:CURR?[ CH#]': ({ amps }) => amps.toFixed(4),
    'MEAS:POWE?[ CH#]': ({ volts, amps }) => Math.abs(volts * amps).toFixed(3),
    'OUTP [CH#,]%': turn,
    'OUTP?[ CH#]': ({ on }) => onOff(on),
    'OUTP:MODE?[ CH#]': ({ limiting }) => (limiting ? 'CC' : 'CV'),
    'OUTP:TRAC?[ CH#]': (_, __, { tied }) => onOff(tied),
    'OUTP:OVP [CH#,]%': (output, value) => {
      output.protectionOn = toFlag(value)
    },
    'OUTP:OVP?[ CH#]': ({ protectionOn }) => onOff(protectionOn),
    'OUTP:OVP:VAL [CH#,]%': (output, value) => {
      output.protectionVolts = within(value, output.rating.volts * PROTECTION_HEADROOM)
    },
    'OUTP:OVP:VAL?[ CH#]': ({ protectionVolts }) => protectionVolts.toFixed(3),
    'OUTP:OVP:QUES?[ CH#]': ({ on, tripped }) => (!on && tripped ? 'YES' : 'NO'),
    'SYST:ERR?': (_, __, { errors }) => errors.shift() ?? '0,"No error"',
    'SYST:BEEP:STAT?': () => 'OFF',
    'SYST:REM[OTE]': nothing,
    'SYST:LOC[AL]': nothing,
  },
}

const keysight: CommandSet = {
  identity: (model) => `Keysight Technologies,${model},MY00000001,2.1.0-1.0.4-1.12`,
  terminator: '\n',
  commands: {
    'INST:NSEL #': select,
    '[SOUR:]VOLT %[,(@#)]': setVolts,
    '[SOUR:]VOLT?[ (@#)]': ({ setVolts }) => exponent(setVolts),
    '[SOUR:]CURR %[,(@#)]': setAmps,
    '[SOUR:]CURR?[ (@#)]': ({ setAmps }) => exponent(setAmps),
    'MEAS[URE]:VOLT[AGE]?[ (@#)]': ({ volts }) => exponent(volts),
    'MEAS[URE]:CURR[ENT]?[ (@#)]': ({ amps }) => exponent(amps),
    'OUTP[UT][:STAT] %[,(@#)]': turn,
    'OUTP[UT][:STAT]?[ (@#)]': ({ on }) => Number(on),
    'OUTP:TRAC?': (_, __, { tied }) => Number(tied),
    'OUTP:PAIR?': (_, __, { model }) => (model.pairs ? 'OFF' : outOfRange()),
    'STAT:QUES:INST:ISUM#:COND?': ({ on, limiting }) => `+${on ? 2 - Number(limiting) : 0}`,
    'VOLT:PROT %[,(@#)]': (output, value) => {
      const highest = Math.abs(output.rating.volts) * PROTECTION_HEADROOM
      output.protectionVolts = Number(value) < 0.5 ? outOfRange() : within(value, highest)
    },
    'VOLT:PROT?[ (@#)]': ({ protectionVolts }) => exponent(Math.abs(protectionVolts)),
    'SYST:ERR?': (_, __, { errors }) => errors.shift() ?? '+0,"No error"',
    'SYST:REM': nothing,
    'SYST:LOC': nothing,
  },
}

function siglentStatus({ outputs, tied }: Panel): string {
  const coupling = outputs.length > 1 ? (tied ? 0b1100 : 0b0100) : 0
  const status = outputs.reduce(
    (bits, { on, limiting }, index) => bits | (+limiting << index) | (+on << (4 + index)),
    coupling,
  )
  return `0x${status.toString(16)}`
}

const siglent: CommandSet = {
  identity: (model) => `Siglent Technologies,${model},SPD00000000001,1.01.01.02.05,V3.0`,
  terminator: '\n',
  commands: {
    'INST CH#': select,
    'CH#:VOLT %': setVolts,
    'CH#:VOLT?': ({ setVolts }) => setVolts.toFixed(3),
    'CH#:CURR %': setAmps,
    'CH#:CURR?': ({ setAmps }) => setAmps.toFixed(3),
    'MEAS:VOLT? CH#': ({ volts }) => volts.toFixed(3),
    'MEAS:CURR? CH#': ({ amps }) => amps.toFixed(3),
    'OUTP CH#,%': turn,
    'SYST:STAT?': (_, __, panel) => siglentStatus(panel),
    'SYST:ERR?': (_, __, { errors }) => errors.shift() ?? '0  No Error',
  },
}

const koradVolts = (volts: number) => volts.toFixed(2).padStart(5, '0')

const korad: CommandSet = {
  identity: (model) => `KORAD${model}V2.0`,
  terminator: '',
  commands: {
    'VSET1:%': setVolts,
    'VSET1?': ({ setVolts }) => koradVolts(setVolts),
    'ISET1:%': setAmps,
    // Firmware 2.0 adds a sixth byte, which is left over from its identity.
    'ISET1?': ({ setAmps }) => `${setAmps.toFixed(3)}K`,
    'VOUT1?': ({ volts }) => koradVolts(volts),
    'IOUT1?': ({ amps }) => amps.toFixed(3),
    'OUT%': turn,
    'STATUS?': ({ on, limiting }) => String.fromCharCode(+!limiting | (+on << 6)),
  },
}

export const COMMAND_SETS: Record<DialectName, CommandSet> = { rigol, keysight, siglent, korad }
