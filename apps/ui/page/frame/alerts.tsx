import { useEffect, useState } from 'preact/hooks'
import type { Approval } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Note } from '../components/layout.js'
import { formatClock } from '../format.js'
import { act } from '../session/calls.js'
import { bench, connection, isLive } from '../session/state.js'

/** A request that has just appeared or moved may be under a click that was meant for another. */
const SETTLE_MS = 600

function WaitingCall({ approval, position }: { approval: Approval; position: string }) {
  const { id, text, client, user, since } = approval
  const [settledAt, settle] = useState<string>()
  useEffect(() => {
    const timer = setTimeout(() => settle(position), SETTLE_MS)
    return () => clearTimeout(timer)
  }, [position])
  const answer = (allow: boolean) => () => act('operator/answer', { id, allow })
  return (
    <section aria-label={`Approval for ${client}`}>
      <Note tone="warn">
        <div>
          <p>
            <b>{user ? `${client} (${user})` : client}</b> asks for your approval{' '}
            <time>{formatClock(since)}</time>
          </p>
          <pre>{text}</pre>
        </div>
        <div class="actions">
          <Button onClick={answer(false)}>Deny</Button>
          <Button look="primary" disabled={settledAt !== position} onClick={answer(true)}>
            Allow
          </Button>
        </div>
      </Note>
    </section>
  )
}

const Latches = () =>
  bench.latches.value.map(({ device, reason, time }) => (
    <Note key={device} tone="bad" icon="stop">
      <p>
        <b>{device ?? 'The bench'} is stopped.</b> Writes are refused until you resume. Cause:{' '}
        {reason}, at {formatClock(time)}.
      </p>
      <div class="actions">
        <Button icon="play" onClick={() => act('operator/resume', { device })}>
          Resume
        </Button>
      </div>
    </Note>
  ))

function Outage() {
  const { state, reason } = bench.link.value
  if (connection.value !== 'lost' && state !== 'lost') return null
  return (
    <Note tone="bad">
      <p>
        {connection.value === 'lost' ? (
          <>
            <b>No connection to claw ui.</b> Check that it is running. To stop the bench now, run{' '}
            <code>claw stop</code> on its machine.
          </>
        ) : (
          <>
            <b>No connection to the bench:</b> {reason}
          </>
        )}{' '}
        Nothing below is current. The page keeps trying.
      </p>
    </Note>
  )
}

export function Alerts() {
  const approvals = isLive.value ? bench.approvals.value : []
  return (
    <div class="alerts" role="alert" aria-atomic="false">
      <Outage />
      {isLive.value && <Latches />}
      {approvals.map((approval, index) => (
        <WaitingCall
          key={approval.id}
          approval={approval}
          position={`${bench.latches.value.length} ${index}`}
        />
      ))}
    </div>
  )
}
