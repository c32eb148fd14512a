import { type ChildProcess, spawn } from 'node:child_process'
import type { RunState } from '../capability.js'
import { frame, INTERRUPT } from './packet.js'

/** What must be done to the core if the connection is lost. */
export interface Duty {
  state?: RunState
  breakpoints: readonly number[]
}

/** Puts the core in its safe state when claw cannot, because it was killed or lost the link. */
export interface DeadMan {
  set(duty: Duty): Promise<void>
  /** Lets it do its duty now, and waits for that. */
  release(): Promise<void>
}

/**
 * A Node program that waits for its input to end, and then sends the steps of the last line to
 * the server. It is text because it has to run alone, from any bundle.
 */
const PROGRAM = `
const [host, port] = process.argv.slice(1)
const pause = () => new Promise((resolve) => setTimeout(resolve, 150))
let line = '[]'
require('readline').createInterface({ input: process.stdin })
  .on('line', (text) => { line = text })
  .on('close', async () => {
    const steps = JSON.parse(line)
    if (steps.length === 0) return
    setTimeout(process.exit, 3000)
    await pause()
    const socket = require('net').connect({ host, port, noDelay: true })
    socket.on('error', () => process.exit())
    socket.on('data', (bytes) => bytes.includes('#') && socket.write('+'))
    await new Promise((resolve) => socket.once('connect', resolve))
    for (const step of ['+', ...steps]) {
      socket.write(step, 'latin1')
      await pause()
    }
    process.exit()
  })`

export const breakpointPacket = (verb: 'Z' | 'z', address: number) =>
  `${verb}1,${address.toString(16)},2`

function stepsOf({ state, breakpoints }: Duty): string[] {
  const removals = breakpoints.map((address) => frame(breakpointPacket('z', address)))
  if (state === 'halted') return [INTERRUPT, ...removals]
  return state === 'running' ? [...removals, frame('c')] : removals
}

/** For a server on TCP, which would leave the core as it is. It is a small process of its own. */
export function createTcpDeadMan(url: string): DeadMan {
  const { hostname, port } = new URL(url)
  let child: ChildProcess | undefined
  let ended: Promise<unknown> | undefined
  let steps: string[] = []

  function start(): ChildProcess {
    // Detached, so that a signal to claw's process group does not end it too.
    const started = spawn(process.execPath, ['-e', PROGRAM, hostname.replace(/[[\]]/g, ''), port], {
      detached: true,
      windowsHide: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    ended = new Promise((resolve) => started.on('exit', resolve).on('error', resolve))
    started.stdin?.on('error', () => {})
    return started
  }

  return {
    async set(duty) {
      steps = stepsOf(duty)
      if (steps.length > 0) child ??= start()
      child?.stdin?.write(`${JSON.stringify(steps)}\n`)
    },
    async release() {
      if (steps.length === 0) child?.kill('SIGKILL')
      child?.stdin?.end()
      await ended
    },
  }
}
