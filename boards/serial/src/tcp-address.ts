import { ClawError } from '@claw/core'

/** Whether a `port` setting, or a path from `findPort`, is `tcp://HOST:PORT`. */
export const isTcp = (path: string): boolean => /^tcp:\/\//i.test(path)

function refuseConfig(why: string): never {
  throw new ClawError('invalid_config', why)
}

/** `url` is the same for every spelling of one host name and port. */
export function parseTcp(text: string, refuse: (why: string) => never = refuseConfig) {
  const parsed = isTcp(text) && URL.canParse(text) ? new URL(text.toLowerCase()) : undefined
  const url = `tcp://${parsed?.host}`
  if (!parsed || !Number(parsed.port) || parsed.href.replace(/\/$/, '') !== url) {
    return refuse('a network port is written tcp://HOST:PORT, such as tcp://192.168.1.40:5555.')
  }
  return { url, host: parsed.hostname.replace(/^\[|\]$/g, ''), port: Number(parsed.port) }
}
