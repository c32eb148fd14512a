import { useLayoutEffect, useRef } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Note } from '../components/layout.js'
import { complaint, type Question, question } from '../session/calls.js'
import { StopButton } from './stop-button.js'

function Dialog({ title, text, preview, action, answer }: Question) {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => dialog.current?.showModal(), [])
  // Closing it this way gives the focus back to the control that opened it.
  const close = (value: string) => () => dialog.current?.close(value)
  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onClose={(event) => answer(event.currentTarget.returnValue === 'yes')}
    >
      <h2 id="question">{title}</h2>
      <pre>{text}</pre>
      {preview && <pre>{preview}</pre>}
      <div class="actions">
        <Button onClick={close('no')}>Cancel</Button>
        <Button look="primary" onClick={close('yes')}>
          {action}
        </Button>
      </div>
      {/* A modal dialog blocks the page behind it, so it has its own, in the same place. */}
      <StopButton />
    </dialog>
  )
}

export const Confirmation = () => (question.value ? <Dialog {...question.value} /> : null)

const dismiss = () => {
  complaint.value = undefined
}

export const Complaint = () => (
  <div class="complaint" role="alert">
    {complaint.value && (
      <Note tone="bad">
        <p>{complaint.value}</p>
        <Button look="quiet" icon="close" label="Dismiss" onClick={dismiss} />
      </Note>
    )}
  </div>
)
