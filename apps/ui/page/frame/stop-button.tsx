import { signal } from '@preact/signals'
import { Icon } from '../components/icon.js'
import { call, complaint, question } from '../session/calls.js'
import { chosenBench } from '../session/socket.js'
import { server } from '../session/state.js'

/** For a screen that gets no events, and must look again after a stop. */
export const stopCount = signal(0)

async function stop(): Promise<void> {
  question.value?.answer(false)
  const result = await call('device_stop', { latch: true })
  if (!result.success) complaint.value = `The stop failed. ${result.error}`
  stopCount.value++
}

/** It is never disabled or busy: a second press must stop again, and a failure must be told. */
export const StopButton = () => (
  <button type="button" class="stop" onClick={stop}>
    <Icon name="stop" />
    {server.value.fleet && chosenBench.value === undefined ? 'Stop all' : 'Stop'}
  </button>
)
