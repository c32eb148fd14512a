import { useState } from 'preact/hooks'
import { type Entry, KEPT } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Empty } from '../components/layout.js'
import { count } from '../format.js'
import { activity } from '../session/state.js'
import { Entries } from './entries.js'

const ROWS = 50

const KINDS: Record<string, Entry['kind'][] | undefined> = {
  Everything: undefined,
  Refused: ['refused', 'unconfirmed'],
  Failed: ['failed'],
  Running: ['running'],
  'Bench events': ['event'],
}

function matches({ title, client, device, code, args, result }: Entry, words: string[]): boolean {
  if (words.length === 0) return true
  const text = [title, client, device, code, args, result].join(' ').toLowerCase()
  return words.every((word) => text.includes(word))
}

export function ActivityScreen() {
  const [search, setSearch] = useState('')
  const [kind, setKind] = useState('Everything')
  const [rows, setRows] = useState(ROWS)
  const [paused, setPaused] = useState<Entry[]>()
  const all = paused ?? activity.value
  const words = search.toLowerCase().split(/\s+/).filter(Boolean)
  const found = all.filter(
    (entry) => (KINDS[kind]?.includes(entry.kind) ?? true) && matches(entry, words),
  )
  return (
    <div class="stack">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter by tool, client, device or text"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <select aria-label="Show" onChange={(event) => setKind(event.currentTarget.value)}>
          {Object.keys(KINDS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Button
          look={paused && 'primary'}
          icon={paused ? 'play' : 'pause'}
          onClick={() => setPaused(paused ? undefined : all)}
        >
          {paused ? 'Paused: follow again' : 'Pause'}
        </Button>
      </div>
      <div class="card">
        <Entries entries={found.slice(-rows)} />
        {all.length === 0 && (
          <Empty icon="list" title="Nothing has happened yet">
            <p>Each call appears here as it begins, whether an agent, a script or you made it.</p>
          </Empty>
        )}
        {all.length > 0 && found.length === 0 && (
          <Empty icon="list" title="Nothing matches">
            <p>Change the filter to see more.</p>
          </Empty>
        )}
      </div>
      <div class="toolbar">
        <p class="hint">
          This page keeps the last {count(KEPT.entries, 'line')}. For older calls, run{' '}
          <code>claw log</code>.
        </p>
        {found.length > rows && <Button onClick={() => setRows(rows * 2)}>Show more</Button>}
      </div>
    </div>
  )
}
