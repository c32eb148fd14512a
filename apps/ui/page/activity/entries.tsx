import { useState } from 'preact/hooks'
import type { Entry } from '../../src/bench-state.js'
import { Badge, Facts, type Tone } from '../components/layout.js'
import { formatClock, formatDuration } from '../format.js'

const OUTCOMES: Record<Entry['kind'], [text: string, Tone] | undefined> = {
  running: ['running', 'accent'],
  ok: ['ok', 'good'],
  unconfirmed: ['not confirmed', 'neutral'],
  cancelled: ['cancelled', 'neutral'],
  refused: ['refused', 'bad'],
  failed: ['failed', 'warn'],
  unknown: ['end not seen', 'neutral'],
  event: undefined,
}

function Outcome({ kind }: Entry) {
  const [text, tone] = OUTCOMES[kind] ?? []
  return <span class="outcome">{text && <Badge tone={tone}>{text}</Badge>}</span>
}

export function EntryRow({ entry }: { entry: Entry }) {
  const { time, kind, title, client, device, code, args, result, commands, durationMs } = entry
  const [isOpen, setOpen] = useState(false)
  const block = (text?: string) => text && <pre>{text}</pre>
  return (
    <li class={`entry ${kind}`}>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <time>{formatClock(time)}</time>
          <span class="client">{client}</span>
          <span class="call">
            <b>{title}</b> <span>{args}</span>
          </span>
          <span class="result">{result}</span>
          <Outcome {...entry} />
          <span class="duration">{durationMs !== undefined && formatDuration(durationMs)}</span>
        </summary>
        {isOpen && (
          <Facts
            facts={{
              Time: new Date(time).toISOString(),
              Client: client,
              Device: device,
              Arguments: block(args),
              'Error code': code,
              Result: block(result),
              Commands: block(commands),
            }}
          />
        )}
      </details>
    </li>
  )
}

/** Newest first. */
export const Entries = ({ entries }: { entries: Entry[] }) => (
  <ol class="entries">
    {entries.toReversed().map((entry) => (
      <EntryRow key={entry.id} entry={entry} />
    ))}
  </ol>
)
