import { useSignalEffect } from '@preact/signals'
import { useRef } from 'preact/hooks'
import { ActivityScreen } from '../activity/screen.js'
import { BenchScreen } from '../bench/screen.js'
import { ConsoleScreen } from '../console/screen.js'
import { PlotsScreen } from '../plots/screen.js'
import { chosenBench } from '../session/socket.js'
import { bench, connection, isLive, server } from '../session/state.js'
import { ToolsScreen } from '../tools/screen.js'
import { Alerts } from './alerts.js'
import { BenchChooser } from './bench-chooser.js'
import { Complaint, Confirmation } from './dialogs.js'
import { SignIn } from './sign-in.js'
import { currentScreen, SCREENS, TopBar } from './top-bar.js'

function Screens() {
  const screen = currentScreen.value
  const hasLoaded = useRef(false)
  hasLoaded.current ||= isLive.value
  if (!hasLoaded.current) return null
  return (
    <div class={isLive.value ? 'screens' : 'screens stale'} inert={!isLive.value}>
      <h1 class="unseen">{SCREENS[screen].title}</h1>
      {screen === 'bench' && <BenchScreen />}
      {/* It stays, so that a terminal goes on receiving behind another screen. */}
      <ConsoleScreen isShown={screen === 'console'} />
      {screen === 'plots' && <PlotsScreen />}
      {screen === 'activity' && <ActivityScreen />}
      {screen === 'tools' && <ToolsScreen />}
    </div>
  )
}

export function App() {
  // The tab's title tells a person who is looking elsewhere.
  useSignalEffect(() => {
    const waiting = isLive.value ? bench.approvals.value.length : 0
    const isStopped = isLive.value && bench.latches.value.length > 0
    const news = waiting > 0 ? `(${waiting}) Approval needed` : isStopped && 'Stopped'
    const name = chosenBench.value ?? server.value.title
    document.title = [news, name, 'claw'].filter(Boolean).join(' · ')
  })
  if (connection.value === 'locked') return <SignIn />
  const isChoosing = server.value.fleet && chosenBench.value === undefined
  return (
    <>
      <header class="top">
        <TopBar hasBench={!isChoosing} />
        <Alerts />
      </header>
      <main>{isChoosing ? <BenchChooser /> : <Screens key={chosenBench.value} />}</main>
      <Confirmation />
      <Complaint />
    </>
  )
}
