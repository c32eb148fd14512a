import { computed } from '@preact/signals'
import { Button } from '../components/button.js'
import { Icon } from '../components/icon.js'
import { Badge } from '../components/layout.js'
import { route } from '../session/route.js'
import { chooseBench, chosenBench } from '../session/socket.js'
import { bench, connection, isLive, server } from '../session/state.js'
import { theme, toggleTheme } from '../session/theme.js'
import { StopButton } from './stop-button.js'

export const SCREENS = {
  bench: { title: 'Bench', icon: 'chip' },
  console: { title: 'Console', icon: 'terminal' },
  plots: { title: 'Plots and jobs', icon: 'plot' },
  activity: { title: 'Activity', icon: 'list' },
  tools: { title: 'Tools', icon: 'sliders' },
} as const

export const currentScreen = computed(() => {
  const { screen } = route.value
  return Object.hasOwn(SCREENS, screen) ? (screen as keyof typeof SCREENS) : 'bench'
})

function Navigation() {
  const running = bench.jobs.value.filter(({ state }) => state === 'running').length
  return (
    <nav aria-label="Screens">
      {Object.entries(SCREENS).map(([name, { title, icon }]) => (
        <a key={name} href={`#${name}`} aria-current={name === currentScreen.value && 'page'}>
          <Icon name={icon} />
          <span>{title}</span>
          {name === 'plots' && running > 0 && isLive.value && <b class="count">{running}</b>}
        </a>
      ))}
    </nav>
  )
}

function ConnectionState({ hasBench }: { hasBench: boolean }) {
  const isLost = connection.value === 'lost' || bench.link.value.state === 'lost'
  const isGood = hasBench ? isLive.value : connection.value === 'open'
  return (
    <output class="connection" aria-label="Connection">
      {isGood && <Badge tone="good">Live</Badge>}
      {isLost && <Badge tone="bad">Offline</Badge>}
      {!isGood && !isLost && <Badge>Connecting</Badge>}
    </output>
  )
}

export function TopBar({ hasBench }: { hasBench: boolean }) {
  const { title, fleet } = server.value
  const isDark = theme.value === 'dark'
  return (
    <div class="bar">
      <div class="brand">
        <span class="logo">
          <Icon name="logo" />
        </span>
        <b>claw</b>
        {fleet && hasBench ? (
          <Button
            icon="down"
            label={`${chosenBench.value}: change bench`}
            onClick={() => chooseBench()}
          >
            {chosenBench.value}
          </Button>
        ) : (
          <span class="bench-name">{title}</span>
        )}
      </div>
      {hasBench && <Navigation />}
      <ConnectionState hasBench={hasBench} />
      <Button
        look="quiet"
        icon={isDark ? 'sun' : 'moon'}
        label={`Use the ${isDark ? 'light' : 'dark'} theme`}
        onClick={toggleTheme}
      />
      <StopButton />
    </div>
  )
}
