import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { createFolder } from '@claw/fixtures'

/** It is no command, so the monitor's complaint about it marks the end of the one before. */
const END = 'end_of_reply'
const VALUE = /^(?:0x[\dA-F]+|True|False)$/

/** Renode, with its monitor on a pipe. It opens no socket. `wrapper` is a command that runs it. */
export function startRenode(wrapper: string[] = []) {
  const prefix = join(process.env.RIG_CACHE ?? '', 'renode-cli')
  const home = createFolder()
  const [program = '', ...args] = [...wrapper, join(prefix, 'lib/dotnet/dotnet')]
  const child = spawn(
    program,
    [
      ...args,
      'exec',
      join(prefix, 'libexec/renode-cli/Renode.dll'),
      '--disable-gui',
      '--console',
      '--plain',
    ],
    {
      cwd: home,
      env: { HOME: home, TMPDIR: home, DOTNET_EnableDiagnostics: '0', PATH: process.env.PATH },
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  )
  const exited = once(child, 'exit')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  let turn: Promise<unknown> = Promise.resolve()

  async function exchange(commands: string[]): Promise<string[]> {
    child.stdin.write([...commands, END, ''].join('\n'))
    const heard: string[] = []
    while (!heard.at(-1)?.endsWith(`device: ${END}`)) {
      const { done, value } = await lines.next()
      if (done) throw new Error(`Renode ended:\n${heard.join('\n')}`)
      heard.push(value.trim())
    }
    const reply = heard.slice(0, -1)
    if (reply.some((line) => /There was an error|No such command|methods are available/.test(line)))
      throw new Error(reply.join('\n'))
    return reply.filter((line) => VALUE.test(line))
  }

  return {
    pid: child.pid,
    /** Runs monitor commands, and returns the numbers and booleans that they print. */
    run(...commands: string[]): Promise<string[]> {
      const reply = turn.then(() => exchange(commands))
      turn = reply.catch(() => {})
      return reply
    },
    async close() {
      child.kill('SIGKILL')
      await exited
    },
  }
}
