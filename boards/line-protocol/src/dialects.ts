import { ClawError } from '@claw/core'

/** How the protocol's lines look on the wire. */
export interface Dialect {
  /** Its replies name their request, so a late one never gets through `decode`. */
  readonly tagged: boolean
  encode(request: string): string
  /** Returns the line as the text protocol would have it. */
  decode(line: string): string
}

export const ZEROCLAW_WARNING =
  "ZeroClaw's firmware reports success for what it doesn't do. On a Nucleo, Pico or ESP32 every " +
  'read is a constant 0, and only the LED pin is really written. On an Arduino a read makes the ' +
  'pin an input.'

type Fields = Record<string, unknown>

const ZEROCLAW_REQUESTS: Record<string, (result: unknown) => string> = {
  PING: (result) => String(result).toUpperCase(),
  GPIO_READ: (result) => `VALUE ${result}`,
  GPIO_WRITE: (result) => (result === 'done' ? 'OK' : `ERR ${result}`),
}

function parseJson(line: string): Fields {
  try {
    return Object(JSON.parse(line))
  } catch {
    return {}
  }
}

/** One JSON object a line. Its firmware matches substrings, so the JSON must stay compact. */
function createZeroClaw(): Dialect {
  // Not from 0, which is its reply to a line with no id, nor from where the last process began.
  let id = Date.now()
  let toReply: (result: unknown) => string = String
  return {
    tagged: true,
    encode(request) {
      const [name = '', ...words] = request.split(' ')
      const [pin, value] = words.map(Number)
      const known = ZEROCLAW_REQUESTS[name]
      if (!known) throw new ClawError('unsupported', `ZeroClaw's firmware has no ${name}.`)
      toReply = known
      return JSON.stringify({ id: String(++id), cmd: name.toLowerCase(), args: { pin, value } })
    },
    decode(line) {
      const reply = parseJson(line)
      if (reply.id !== String(id)) return `# ${line}`
      if (reply.ok === true) return toReply(reply.result)
      return /^invalid pin/i.test(String(reply.error)) ? 'ERR pin' : `ERR ${reply.error}`
    },
  }
}

export const DIALECTS = {
  text: (): Dialect => ({ tagged: false, encode: String, decode: String }),
  zeroclaw: createZeroClaw,
}
