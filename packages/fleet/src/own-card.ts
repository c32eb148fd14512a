import { hash } from 'node:crypto'
import type { Claw } from '@claw/core'
import type { Labels } from './labels.js'
import { type Card, listOf } from './messages.js'

const LOOK = { client: 'fleet', caller: { id: 'fleet', operator: true }, quiet: true }

const holdersOf = (locks: unknown) =>
  [...new Set(listOf(locks).map((lock) => Object(lock).holder))].join(', ') || undefined

/** A bench's card. It is kept up to date from events, so that a roll call never waits for hardware. */
export async function keepCard(
  claw: Claw,
  labels: Labels,
  signal: AbortSignal,
  onToolsChanged: () => void,
): Promise<Omit<Card, 'name'>> {
  const digest = () => hash('sha256', JSON.stringify(claw.tools()), 'base64url')
  const card: Omit<Card, 'name'> = { labels, devices: [], tools: '' }

  async function look(): Promise<void> {
    const { data: listed } = await claw.call('device_list', {}, LOOK)
    card.devices = listed.devices?.map(({ name }) => name) ?? []
    card.locked_by = holdersOf((await claw.call('operator/who', {}, LOOK)).data.locks)
  }

  const events = claw.events?.({ types: ['lock', 'device', 'lost'], signal }) ?? []
  async function follow(): Promise<void> {
    for await (const { type, locks } of events) {
      if (type === 'lock') card.locked_by = holdersOf(locks)
      else await look()
    }
  }

  await look()
  card.tools = digest()
  follow().catch(() => {})
  const unlisten = claw.onToolsChanged(() => {
    card.tools = digest()
    onToolsChanged()
  })
  signal.addEventListener('abort', unlisten)
  return card
}
