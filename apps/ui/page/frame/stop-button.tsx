import { Icon } from '../components/icon.js'
import { call, complaint, question } from '../session/calls.js'

async function stop(): Promise<void> {
  question.value?.answer(false)
  const result = await call('device_stop', { latch: true })
  if (!result.success) complaint.value = `The stop failed. ${result.error}`
}

/** It is never disabled or busy: a second press must stop again, and a failure must be told. */
export const StopButton = () => (
  <button type="button" class="stop" onClick={stop}>
    <Icon name="stop" />
    Stop
  </button>
)
