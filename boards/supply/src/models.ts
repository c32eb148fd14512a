import { arg, ClawError, printable } from '@claw/core'

export type DialectName = 'rigol' | 'keysight' | 'siglent' | 'korad'

/** What one channel can deliver. `volts` is below zero for a negative rail. */
export interface Rating {
  readonly volts: number
  readonly amps: number
}

export interface Model {
  readonly name: string
  readonly dialect: DialectName
  /** Channel 1 comes first. */
  readonly channels: readonly Rating[]
  readonly voltsStep: number
  readonly ampsStep: number
  /** The channels that the panel can tie together, so that setting one moves the other. */
  readonly tracking?: readonly number[]
  /** Those channels can also be switched in series or in parallel. */
  readonly pairs?: boolean
}

type Row = [volts: number, amps: number]

const model = (name: string, dialect: DialectName, rows: Row[], rest?: Partial<Model>): Model => ({
  name,
  dialect,
  channels: rows.map(([volts, amps]) => ({ volts, amps })),
  voltsStep: 0.001,
  ampsStep: 0.001,
  ...rest,
})

const korad = (name: string, row: Row) => model(name, 'korad', [row], { voltsStep: 0.01 })

// biome-ignore format: one model to a line
export const MODELS: readonly Model[] = [
  model('DP821A', 'rigol', [[60, 1], [8, 10]]),
  model('DP831A', 'rigol', [[8, 5], [30, 2], [-30, 2]], { tracking: [2, 3] }),
  model('DP832', 'rigol', [[30, 3], [30, 3], [5, 3]], { tracking: [1, 2], voltsStep: 0.01 }),
  model('DP832A', 'rigol', [[30, 3], [30, 3], [5, 3]], { tracking: [1, 2] }),
  model('E36311A', 'keysight', [[6.18, 5.15], [25.75, 1.03], [-25.75, 1.03]], { tracking: [2, 3] }),
  model('E36312A', 'keysight', [[6.18, 5.15], [25.75, 1.03], [25.75, 1.03]], { tracking: [2, 3], pairs: true }),
  model('E36313A', 'keysight', [[6.18, 10.3], [25.75, 2.06], [25.75, 2.06]], { tracking: [2, 3], pairs: true }),
  model('SPD1168X', 'siglent', [[16, 8]]),
  model('SPD1305X', 'siglent', [[30, 5]]),
  // Their third channel is set by a switch on the panel, and cannot be read.
  model('SPD3303X', 'siglent', [[32, 3.2], [32, 3.2]], { tracking: [1, 2] }),
  model('SPD3303X-E', 'siglent', [[32, 3.2], [32, 3.2]], { tracking: [1, 2], voltsStep: 0.01, ampsStep: 0.01 }),
  korad('KA3005P', [31, 5.1]),
  korad('KD3005P', [31, 5.1]),
  korad('KD6005P', [61, 5.1]),
  korad('PS3005D', [31, 5.1]),
  korad('S-LS-31', [31, 5.1]),
  korad('72-2535', [31, 3.1]),
  korad('72-2540', [31, 5.1]),
  korad('72-2550', [61, 3.1]),
  korad('72-2705', [31, 3.1]),
  korad('72-2710', [31, 5.1]),
]

export const SIMULATED = 'sim'

const NAMES = MODELS.map(({ name }) => name)

const HOW_TO_ADD =
  `The known models are ${NAMES.join(', ')}. For a rebranded Korad, set model to the one that ` +
  'it copies. To add another, see "Adding a model" in docs/boards/supply.md.'

export const modelNamed = (name?: string): Model | undefined =>
  MODELS.find((each) => each.name === name?.trim().toUpperCase())

/** What is simulated when the config names no real model. */
export const DEFAULT_MODEL = modelNamed('DP832A') as Model

/** The `model` setting. A maker's name may come first, as in "Rigol DP832". */
export const modelField = () =>
  arg.string().map((text, refuse) => {
    const name = text.trim().split(/\s+/).at(-1) ?? ''
    if (name.toLowerCase() === SIMULATED) return SIMULATED
    return modelNamed(name)?.name ?? refuse(`claw does not know the model "${name}". ${HOW_TO_ADD}`)
  })

/** The model in a reply to `*IDN?`. SCPI has it in the second field, and a Korad has no fields. */
export function modelIn(identity: string): Model | undefined {
  if (identity.includes(',')) return modelNamed(identity.split(',')[1])
  const text = identity.toUpperCase()
  return MODELS.find(({ dialect, name }) => dialect === 'korad' && text.includes(name))
}

/** The model that answered. It must be the configured one, since the limits depend on it. */
export function identify(identity: string, configured?: Model): Model {
  const found = modelIn(identity)
  const isRebrand = configured?.dialect === 'korad' && !identity.includes(',')
  if (!found && isRebrand) return configured
  if (!found) {
    const name = printable(identity.slice(0, 100))
    throw new ClawError('unsupported', `claw does not know the instrument "${name}". ${HOW_TO_ADD}`)
  }
  if (!configured || found === configured) return found
  throw new ClawError(
    'invalid_config',
    `the config says ${configured.name}, but a ${found.name} answered. Correct the port or the model.`,
  )
}
