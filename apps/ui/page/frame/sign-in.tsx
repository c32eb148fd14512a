import { useState } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Empty, Note } from '../components/layout.js'
import { signIn, tokenIn, tokenWasWrong } from '../session/socket.js'

export function SignIn() {
  const [typed, setTyped] = useState('')
  function submit(event: Event) {
    event.preventDefault()
    signIn(tokenIn(typed.trim()) ?? typed.trim())
  }
  return (
    <main class="sign-in">
      <h1 class="unseen">claw</h1>
      <form class="card" onSubmit={submit}>
        <Empty icon="lock" title="This page needs the operator's token">
          <p>
            Open the address that <code>claw ui</code> printed, or paste it here.
          </p>
        </Empty>
        {tokenWasWrong.value && (
          <Note tone="bad">
            <p role="alert">That token is wrong. An agent's MCP token does not work here.</p>
          </Note>
        )}
        <label class="field">
          <span>Address or token</span>
          <input
            type="password"
            autocomplete="off"
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <Button look="primary">Open the bench</Button>
      </form>
    </main>
  )
}
