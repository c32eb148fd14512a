import { InvalidArgumentError } from 'commander'

const LAST_PORT = 65_535

export function parsePort(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= LAST_PORT) return Number(text)
  throw new InvalidArgumentError(
    `A port is a number up to ${LAST_PORT}; an address goes in --host.`,
  )
}
