import type { Reading } from './capability.js'
import type { DialectName, Model } from './models.js'

/** Queries on a connected supply. A reply of the wrong form fails with `protocol`. */
export interface Ask {
  text(query: string): Promise<string>
  number(query: string): Promise<number>
  flag(query: string): Promise<boolean>
  oneOf<Word extends string>(query: string, words: readonly Word[]): Promise<Word>
  hex(query: string): Promise<number>
}

/** How one family of supplies words its commands. Each names its channel, so none is selected. */
export interface Dialect {
  readonly terminator: string
  /** The least time between two commands. */
  readonly gapMs: number
  /** The length of a reply that has no terminator. */
  replyBytes?(query: string): number
  queries(channel: number): Record<'volts' | 'amps' | 'setVolts' | 'setAmps', string>
  setVolts(channel: number, volts: number): string
  setAmps(channel: number, amps: number): string
  turn(channel: number, on: boolean): string
  state(ask: Ask, channel: number): Promise<Pick<Reading, 'on' | 'mode'>>
  /** Whether the channels in `model.tracking` are tied together now. */
  isTied?(ask: Ask, model: Model): Promise<boolean>
  /** Over-voltage protection that has a level of its own. */
  readonly protection?: {
    readonly lowestVolts: number
    /** Undefined while it is switched off. */
    level(ask: Ask, channel: number): Promise<number | undefined>
    /** `volts` has the sign of the rail. */
    set(channel: number, volts: number): string[]
  }
  /** Takes the oldest error from the queue. Its reply starts with a number, and 0 means none. */
  readonly nextError?: string
  /** Gives the front panel back. */
  readonly local?: string
}

const onOff = (on: boolean) => (on ? 'ON' : 'OFF')
const bit = (value: number, index: number) => ((value >> index) & 1) === 1

const rigol: Dialect = {
  terminator: '\n',
  gapMs: 0,
  queries: (n) => ({
    volts: `:MEAS:VOLT? CH${n}`,
    amps: `:MEAS:CURR? CH${n}`,
    setVolts: `:SOUR${n}:VOLT?`,
    setAmps: `:SOUR${n}:CURR?`,
  }),
  setVolts: (n, volts) => `:SOUR${n}:VOLT ${volts}`,
  setAmps: (n, amps) => `:SOUR${n}:CURR ${amps}`,
  turn: (n, on) => `:OUTP CH${n},${onOff(on)}`,
  async state(ask, n) {
    if (!(await ask.flag(`:OUTP? CH${n}`))) return { on: false }
    const word = await ask.oneOf(`:OUTP:MODE? CH${n}`, ['CV', 'CC', 'UR'])
    return { on: true, mode: ({ CV: 'cv', CC: 'cc', UR: undefined } as const)[word] }
  },
  async isTied(ask, { tracking = [] }) {
    for (const n of tracking) if (await ask.flag(`:OUTP:TRAC? CH${n}`)) return true
    return false
  },
  protection: {
    lowestVolts: 0.01,
    level: async (ask, n) =>
      (await ask.flag(`:OUTP:OVP? CH${n}`)) ? ask.number(`:OUTP:OVP:VAL? CH${n}`) : undefined,
    set: (n, volts) => [`:OUTP:OVP:VAL CH${n},${volts}`, `:OUTP:OVP CH${n},ON`],
  },
  nextError: ':SYST:ERR?',
  local: ':SYST:LOCAL',
}

const keysight: Dialect = {
  terminator: '\n',
  gapMs: 0,
  queries: (n) => ({
    volts: `MEAS:VOLT? (@${n})`,
    amps: `MEAS:CURR? (@${n})`,
    setVolts: `VOLT? (@${n})`,
    setAmps: `CURR? (@${n})`,
  }),
  setVolts: (n, volts) => `VOLT ${volts}, (@${n})`,
  setAmps: (n, amps) => `CURR ${amps}, (@${n})`,
  turn: (n, on) => `OUTP ${Number(on)}, (@${n})`,
  async state(ask, n) {
    if (!(await ask.flag(`OUTP? (@${n})`))) return { on: false }
    const condition = await ask.number(`STAT:QUES:INST:ISUM${n}:COND?`)
    return { on: true, mode: ([undefined, 'cc', 'cv'] as const)[condition & 3] }
  },
  isTied: async (ask, { pairs = false }) =>
    (await ask.flag('OUTP:TRAC?')) || (pairs && (await ask.text('OUTP:PAIR?')) !== 'OFF'),
  protection: {
    lowestVolts: 0.5,
    level: (ask, n) => ask.number(`VOLT:PROT? (@${n})`),
    set: (n, volts) => [`VOLT:PROT ${Math.abs(volts)}, (@${n})`],
  },
  nextError: 'SYST:ERR?',
  local: 'SYST:LOC',
}

const siglent: Dialect = {
  terminator: '\n',
  gapMs: 50,
  queries: (n) => ({
    volts: `MEAS:VOLT? CH${n}`,
    amps: `MEAS:CURR? CH${n}`,
    setVolts: `CH${n}:VOLT?`,
    setAmps: `CH${n}:CURR?`,
  }),
  setVolts: (n, volts) => `CH${n}:VOLT ${volts}`,
  setAmps: (n, amps) => `CH${n}:CURR ${amps}`,
  turn: (n, on) => `OUTP CH${n},${onOff(on)}`,
  async state(ask, n) {
    const status = await ask.hex('SYST:STAT?')
    return bit(status, 3 + n) ? { on: true, mode: bit(status, n - 1) ? 'cc' : 'cv' } : { on: false }
  },
  // Bits 3 and 2 are 01 for independent channels, 10 for parallel and 11 for series.
  isTied: async (ask) => bit(await ask.hex('SYST:STAT?'), 3),
  nextError: 'SYST:ERR?',
}

const korad: Dialect = {
  terminator: '',
  gapMs: 80,
  replyBytes: (query) => (query === 'STATUS?' ? 1 : 5),
  queries: () => ({ volts: 'VOUT1?', amps: 'IOUT1?', setVolts: 'VSET1?', setAmps: 'ISET1?' }),
  setVolts: (_, volts) => `VSET1:${volts.toFixed(2).padStart(5, '0')}`,
  setAmps: (_, amps) => `ISET1:${amps.toFixed(3)}`,
  turn: (_, on) => `OUT${Number(on)}`,
  async state(ask) {
    const status = (await ask.text('STATUS?')).charCodeAt(0)
    return bit(status, 6) ? { on: true, mode: bit(status, 0) ? 'cv' : 'cc' } : { on: false }
  },
}

export const DIALECTS: Record<DialectName, Dialect> = { rigol, keysight, siglent, korad }
