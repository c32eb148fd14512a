import { arg, type Board, ClawError, type Found } from '@claw/core'
import { withDeadline } from '../deadline.js'
import type { PluginEntry } from '../plugins/plugin-entry.js'
import type { PluginLoader } from '../plugins/plugin-loader.js'
import { Validator } from '../validator.js'

export const LOOK_DEADLINE_MS = 5000

/** Hardware that a board found, before it is known whose it is. */
export interface Sighting {
  key: string
  board: Board
  plugin: PluginEntry
  found: Found
  settings: unknown
  claims: string[]
}

export const settingsValidator = (board: Board) => new Validator(board.settings ?? arg.record())

/** A board in plain JavaScript may return anything. */
function checkClaims(claims: unknown): string[] {
  if (Array.isArray(claims)) return claims.map(String)
  throw new TypeError('its claims() must return a list of strings.')
}

/** A configured device claims nothing while its hardware cannot be found. */
export async function claimsOf(board: Board, plugin: PluginEntry, settings: unknown) {
  const ask = () => board.claims?.(settings, plugin.context)
  const claims = await withDeadline(ask, LOOK_DEADLINE_MS, 'its claims()').catch(() => [])
  try {
    return checkClaims(claims ?? [])
  } catch (error) {
    plugin.fail(error)
    return []
  }
}

/** Boards whose last look has not ended. Asking again would only pile up more. */
const looking = new WeakMap<PluginEntry, Set<Board>>()

async function look(board: Board, plugin: PluginEntry): Promise<Sighting[]> {
  const validator = settingsValidator(board)
  const sightings: Sighting[] = []
  for (const found of (await board.discover?.(plugin.context)) ?? []) {
    const settings = await validator.parse(found.settings ?? {})
    const claims = checkClaims((await board.claims?.(settings, plugin.context)) ?? [])
    if (typeof (found.name ?? '') !== 'string' || !Array.isArray(found.aliases ?? []))
      throw new TypeError('its discover() must return a string as "name", and a list as "aliases".')
    sightings.push({ key: `${board.type} ${found.id}`, board, plugin, found, settings, claims })
  }
  return sightings
}

async function lookOnce(board: Board, plugin: PluginEntry): Promise<Sighting[] | ClawError> {
  const busy = looking.get(plugin) ?? new Set()
  looking.set(plugin, busy)
  if (busy.has(board)) return plugin.discoveryProblem?.error ?? []
  busy.add(board)
  const work = () => look(board, plugin).finally(() => busy.delete(board))
  return withDeadline(work, LOOK_DEADLINE_MS, 'discovery').catch(ClawError.from)
}

/** What every listed plugin sees now, the specific boards' sightings first. */
export async function discover(plugins: PluginLoader): Promise<Sighting[]> {
  const boards = [...plugins.boards.values()].filter(
    ({ board, plugin }) => board.discover && plugin.discovers && plugin.usable,
  )
  const lookAt = (generic: boolean) =>
    Promise.all(
      boards
        .filter(({ board }) => Boolean(board.generic) === generic)
        .map(async ({ board, plugin }) => ({ plugin, seen: await lookOnce(board, plugin) })),
    )
  // Generic boards look first: what is plugged in between the looks is then never theirs alone.
  const generic = await lookAt(true)
  const looks = [...(await lookAt(false)), ...generic]

  for (const { plugin } of looks) plugin.discoveryProblem = undefined
  return looks.flatMap(({ plugin, seen }) => {
    if (!(seen instanceof ClawError)) return seen
    const expected = seen.code === 'no_device' || seen.code === 'unsupported'
    plugin.discoveryProblem = { status: expected ? 'skipped' : 'failed', error: seen }
    return []
  })
}
