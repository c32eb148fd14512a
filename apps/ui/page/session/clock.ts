import { signal } from '@preact/signals'

let offsetMs = 0

/** The server's time, to the second. A Raspberry Pi with no network can be days from the browser. */
export const now = signal(Date.now())

function tick(): void {
  now.value = Date.now() + offsetMs
}

export function setClock(serverMs: number): void {
  offsetMs = serverMs - Date.now()
  tick()
}

setInterval(tick, 1000)
