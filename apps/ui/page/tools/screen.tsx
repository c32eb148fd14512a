import { useState } from 'preact/hooks'
import { Empty } from '../components/layout.js'
import { route } from '../session/route.js'
import { bench } from '../session/state.js'
import { ToolForm } from './form.js'

export function ToolsScreen() {
  const [search, setSearch] = useState('')
  const tools = bench.tools.value.toSorted((a, b) => a.name.localeCompare(b.name))
  const chosen = tools.find(({ name }) => encodeURIComponent(name) === route.value.detail)
  const found = tools.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  )
  return (
    <div class={chosen ? 'tools has-choice' : 'tools'}>
      <nav class="card" aria-label="Tools">
        <input
          type="search"
          aria-label="Find a tool"
          placeholder="Find a tool"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <div>
          {found.map(({ name, canWrite }) => (
            <a
              key={name}
              href={`#tools/${encodeURIComponent(name)}`}
              aria-current={name === chosen?.name && 'page'}
            >
              <span>{name}</span> {canWrite && <small>can write</small>}
            </a>
          ))}
          {found.length === 0 && <p class="hint">No tool matches.</p>}
        </div>
      </nav>
      {chosen ? (
        <div class="stack">
          <a class="back" href="#tools">
            ← All tools
          </a>
          <ToolForm key={chosen.name} tool={chosen} />
        </div>
      ) : (
        <div class="card placeholder">
          <Empty icon="sliders" title="Choose a tool">
            <p>These are the tools that an agent gets. The same policy and log apply to you.</p>
          </Empty>
        </div>
      )}
    </div>
  )
}
