import type { Board, Found, Plugin } from '@claw/core'
import type { Setup } from '../config/setup.js'
import { SIMULATOR } from '../config/switches.js'
import { configError } from '../config/toml-file.js'
import { nameKey } from '../name-key.js'
import { resolvePlugin } from './resolution.js'

type Substitute = NonNullable<Setup['substitute']>

/** Puts a simulated device in the place of each real one. A board may bring its own. */
export async function loadSubstitute(setup: Setup): Promise<Substitute> {
  const url = await resolvePlugin(SIMULATOR, setup)
  if (!url) throw configError(setup.source, `a twin needs ${SIMULATOR}. Install it beside claw.`)
  const { createTwin }: { createTwin: Substitute } = await import(url)
  return (real, about) =>
    about.board.twin?.({ name: real.name, settings: about.settings }, about.context) ??
    createTwin(real, about)
}

/** The names that the config uses for devices which it leaves to discovery. */
function namesToDiscover({ config, policies }: Setup): string[] {
  const configured = config.peripherals.devices.map(({ name = '' }) => nameKey(name))
  const names = [
    config.chips.map(({ device }) => device),
    policies[0]?.rules.map(({ device }) => device) ?? [],
    config.interlocks.map(({ stop, args }) => [stop, Object(args).device]),
  ].flat(3)
  const keys = names.filter((name) => typeof name === 'string')
  return [...new Set(keys)].filter((name) => !configured.includes(nameKey(name)))
}

/** What a board would find. With nothing named, one that offers a bus stands in for its usual device. */
function imagine(board: Board, names: string[], needsOne: boolean): Found[] {
  const named = names.flatMap((name) => board.foundAs?.(name) ?? [])
  const usual = named.length === 0 && needsOne ? board.foundAs?.() : undefined
  return [...new Map([...named, ...(usual ? [usual] : [])].map((each) => [each.id, each])).values()]
}

/** The plugin with all removed that could reach real hardware or keep running. */
export function twinOf(plugin: Plugin, setup: Setup): Plugin {
  const { boards = [], tools = [] } = plugin
  const names = namesToDiscover(setup)
  const isConfigured = ({ type }: Board) =>
    setup.config.peripherals.devices.some(({ board_type }) => board_type === type)
  // A board's tools may work it without Commands, unless the board says how it is simulated.
  const keepsTools = boards.every((board) => board.twin)
  return {
    ...plugin,
    check: undefined,
    start: undefined,
    tools: keepsTools ? tools.filter(({ disconnects }) => !disconnects) : [],
    boards: boards.map((board) => ({
      ...board,
      create: (found, context) => board.create(found, context),
      claims: undefined,
      discover: board.discover && (async () => imagine(board, names, !isConfigured(board))),
    })),
  }
}
