import '@xterm/xterm/css/xterm.css'
import { FitAddon } from '@xterm/addon-fit'
import { SearchAddon } from '@xterm/addon-search'
import { Terminal } from '@xterm/xterm'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import { Button, Switch } from '../components/button.js'
import { Badge, Card, Note } from '../components/layout.js'
import { count } from '../format.js'
import { colour, theme } from '../session/theme.js'
import { type FeedListener, followPort } from './feed.js'
import { createKeyboard } from './keyboard.js'

const FONT = '"JetBrains Mono Variable", ui-monospace, monospace'
const NEWLINES: Record<string, string> = { CR: '\r', LF: '\n', 'CR LF': '\r\n' }

// The terminal measures its font once, so the font must be there first.
await document.fonts.load(`13px ${FONT}`).catch(() => {})

function createTerminal() {
  const terminal = new Terminal({
    fontFamily: FONT,
    fontSize: 13,
    lineHeight: 1.2,
    scrollback: 10_000,
    convertEol: true,
    minimumContrastRatio: 4.5,
    logLevel: 'off',
    // A device can print a link. It stays text.
    linkHandler: { activate() {} },
  })
  const [fit, search] = [new FitAddon(), new SearchAddon()]
  terminal.loadAddon(fit)
  terminal.loadAddon(search)
  // Tab goes to the device only while typing is on, and Shift+Tab always leaves the terminal.
  terminal.attachCustomKeyEventHandler(
    ({ key, shiftKey }) => key !== 'Tab' || !(shiftKey || terminal.options.disableStdin),
  )
  return { terminal, fit, search }
}

function Search({ search }: { search: SearchAddon }) {
  const [text, setText] = useState('')
  const [isFound, setFound] = useState(true)
  const find = (direction: 'findNext' | 'findPrevious') =>
    setFound(search[direction](text) || !text)
  return (
    <form
      class="actions search"
      onSubmit={(event) => {
        event.preventDefault()
        find('findPrevious')
      }}
    >
      <output class={isFound ? 'unseen' : 'hint'}>{isFound ? '' : 'Not found'}</output>
      <input
        type="search"
        aria-label="Search the console"
        placeholder="Search"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <Button icon="up" label="Find earlier" />
      <Button icon="down" label="Find later" onClick={() => find('findNext')} />
    </form>
  )
}

export function Console({ device, onClose }: { device: string; onClose(): void }) {
  const box = useRef<HTMLDivElement>(null)
  const { terminal, fit, search } = useMemo(createTerminal, [])
  const [trouble, setTrouble] = useState<string>()
  const [lostBytes, setLostBytes] = useState(0)
  const [canType, setCanType] = useState(false)
  const [newline, setNewline] = useState('CR')

  useEffect(() => {
    if (!box.current) return undefined
    const closing = new AbortController()
    const observer = new ResizeObserver(() => box.current?.offsetWidth && fit.fit())
    terminal.open(box.current)
    fit.fit()
    observer.observe(box.current)
    const listener: FeedListener = {
      onBytes: (bytes) => new Promise((resolve) => terminal.write(bytes, resolve)),
      onLost: (lost) => setLostBytes((before) => before + lost),
      onTrouble: setTrouble,
    }
    void followPort(device, listener, closing.signal)
    return () => {
      closing.abort()
      observer.disconnect()
      terminal.dispose()
    }
  }, [])

  useEffect(() => {
    terminal.options.theme = {
      background: colour('sunken'),
      foreground: colour('text'),
      cursor: colour('accent'),
      selectionBackground: colour('selection'),
      selectionInactiveBackground: colour('selection'),
    }
  }, [theme.value])

  // With typing off, not even the terminal's own answers to a device's queries are sent.
  useEffect(() => {
    terminal.options.disableStdin = !canType
    if (!canType) return undefined
    const ending = new AbortController()
    const send = createKeyboard(device, ending.signal)
    const typing = terminal.onData((text) => send(text.replaceAll('\r', NEWLINES[newline] ?? '')))
    terminal.focus()
    return () => {
      ending.abort()
      typing.dispose()
    }
  }, [canType, newline])

  return (
    <Card
      title={device}
      about={
        <>
          {trouble ? <Badge tone="bad">not receiving</Badge> : <Badge tone="good">listening</Badge>}
          {lostBytes > 0 && <Badge tone="warn">{count(lostBytes, 'byte')} missed</Badge>}
        </>
      }
      actions={
        <>
          <Search search={search} />
          <Button look="quiet" icon="close" label="Close the console" onClick={onClose} />
        </>
      }
    >
      {trouble && (
        <Note tone="bad">
          <p>{trouble} To open the port yourself, close this console and open it again.</p>
        </Note>
      )}
      <div class="terminal-frame">
        <div ref={box} />
      </div>
      <footer class="actions">
        <Switch label="Allow typing" isOn={canType} onChange={setCanType} />
        <p>
          <b>Allow typing</b>{' '}
          <span class="hint">
            {canType ? `Each key is written to ${device}. Shift+Tab leaves.` : 'Nothing is sent.'}
          </span>
        </p>
        <label class="inline">
          Enter sends
          <select onChange={(event) => setNewline(event.currentTarget.value)}>
            {Object.keys(NEWLINES).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <Button onClick={() => terminal.clear()}>Clear</Button>
      </footer>
    </Card>
  )
}
