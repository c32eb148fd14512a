import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import type { ModelApi } from './model-apis.js'

/** `before` runs just before the model makes the call. */
export type Script = Record<string, [tool: string, args?: object, before?: () => unknown]>

const toEvent = (event) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`

/** A model on loopback that makes the script's calls, one in each reply, and then stops. */
export async function startModel(api: ModelApi, script: Script) {
  const calls = Object.entries(script)
  /** The last request that offered claw's tools, and what it held for each call of the script. */
  const seen = { request: '', sent: {} as Record<string, string> }

  async function nextMove(body) {
    // Hosts also ask for titles and the like, with no tools.
    if (!JSON.stringify(body.tools ?? []).includes('device_stop')) return undefined
    const results = api.results(body)
    seen.request = JSON.stringify(body)
    seen.sent = Object.fromEntries(results.map((text, index) => [calls[index][0], text]))
    if (results.length === calls.length) return undefined
    const [name, [tool, args = {}, before]] = calls[results.length]
    await before?.()
    return { id: `call_${name}`, tool, args }
  }

  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end()
    const events = api.reply(await nextMove(await json(request)))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map(toEvent).join(''))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, seen }
}
