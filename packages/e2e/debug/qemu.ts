import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { onTestFinished } from 'vitest'

/** An STM32F405 that runs this program. Its monitor is a second opinion on the core's state. */
export async function startQemu(elf: string) {
  const child = spawn(
    'qemu-system-arm',
    [
      ...['-M', 'netduinoplus2', '-nodefaults', '-display', 'none', '-qmp', 'stdio'],
      ...['-chardev', 'socket,id=gdb,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on'],
      ...['-gdb', 'chardev:gdb', '-kernel', elf],
    ],
    { stdio: ['pipe', 'pipe', 'inherit'] },
  )
  const exited = once(child, 'exit')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  async function kill() {
    child.kill('SIGKILL')
    await exited
  }
  onTestFinished(kill)

  async function ask(execute: string, args = {}) {
    child.stdin.write(`${JSON.stringify({ execute, arguments: args })}\n`)
    for (;;) {
      const reply = JSON.parse((await lines.next()).value)
      if ('return' in reply) return reply.return
    }
  }
  await ask('qmp_capabilities')
  const [server = ''] = /127\.0\.0\.1:\d+/.exec(JSON.stringify(await ask('query-chardev'))) ?? []
  return {
    server,
    /** The core is in an exception's handler. */
    isInHandler: async () =>
      /handler/.test(await ask('human-monitor-command', { 'command-line': 'info registers' })),
    isRunning: async (): Promise<boolean> => (await ask('query-status')).running,
  }
}
