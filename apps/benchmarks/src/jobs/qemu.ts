import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

/** Runs this program on QEMU's STM32F405, and returns the address of its GDB server. */
export async function startQemu(elf: string): Promise<string> {
  const words = [
    ...['-M', 'netduinoplus2', '-nodefaults', '-display', 'none', '-qmp', 'stdio'],
    ...['-chardev', 'socket,id=gdb,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on'],
    ...['-gdb', 'chardev:gdb', '-kernel', elf],
  ]
  const qemu = spawn('qemu-system-arm', words, { stdio: ['pipe', 'pipe', 'inherit'] })
  await once(qemu, 'spawn')
  process.once('exit', () => qemu.kill('SIGKILL'))
  qemu.stdin.write('{"execute":"qmp_capabilities"}\n{"execute":"query-chardev"}\n')
  for await (const line of createInterface({ input: qemu.stdout })) {
    const [address] = /127\.0\.0\.1:\d+/.exec(line) ?? []
    if (address) return address
  }
  throw new Error('QEMU ended before it opened its GDB server.')
}
