import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'

// In user mode, the AST2500's flash controller clocks one byte for each byte of its window that is
// read or written, so a whole transfer is one request.
const [CONFIGURATION, CONTROL, WINDOW] = ['0x1e620000', '0x1e620010', '0x20000000']
const [ALLOW_WRITES, USER_MODE, DESELECT] = [1 << 16, 0x3, 0x4]

const NOT_FLASH = [
  'ads7846',
  'ssd0323',
  'max1110',
  'max1111',
  'corgi-ssp',
  'spitz-lcdtg',
  'tosa-ssp',
]

export function listFlashModels(): string[] {
  const help = String(execFileSync('qemu-system-arm', ['-device', 'help']))
  const names = Array.from(help.matchAll(/^name "(\S+)", bus SSI/gm), ([, name]) => name)
  return names.filter((name) => !NOT_FLASH.includes(name))
}

/** One of QEMU's flash models as a part of the simulator. No guest runs: qtest drives the bus. */
export function startFlashModel(model: string, imagePath?: string) {
  const pipe = join(createFolder(), 'qtest')
  execFileSync('mkfifo', [`${pipe}.in`, `${pipe}.out`])
  // The bus is synchronous, so these are FIFOs. Only QEMU holds the far ends, so its exit is noticed.
  const farEnds = [openSync(`${pipe}.in`, 'r+'), openSync(`${pipe}.out`, 'r+')]
  const [requests, replies] = [openSync(`${pipe}.in`, 'w'), openSync(`${pipe}.out`, 'r')]
  const options = [
    `-M ast2500-evb,fmc-model=${model},execute-in-place=true -accel tcg -S`,
    '-nodefaults -display none -nic none -qtest stdio -qtest-log /dev/null',
  ].flatMap((words) => words.split(' '))
  const drive = imagePath ? ['-drive', `if=mtd,format=raw,file=${imagePath}`] : []
  const qemu = spawn('qemu-system-arm', [...options, ...drive], { stdio: [...farEnds, 'ignore'] })
  for (const end of farEnds) closeSync(end)
  const buffer = Buffer.alloc(65_536)

  function run(lines: string[]): string[] {
    writeSync(requests, `${lines.join('\n')}\n`)
    let text = ''
    while (text.split('\n').length <= lines.length) {
      const count = readSync(replies, buffer)
      if (count === 0) throw new Error(`QEMU ended, with the model ${model}.`)
      text += buffer.toString('latin1', 0, count)
    }
    return text.split('\n')
  }

  const deselect = `writel ${CONTROL} ${USER_MODE | DESELECT}`
  run([`writel ${CONFIGURATION} ${ALLOW_WRITES}`, deselect])
  return {
    /** The controller receives only while it sends zeros, so the reply starts after the last other byte. */
    transfer(given: ArrayLike<number>): Uint8Array {
      const bytes = Buffer.from(Uint8Array.from(given))
      const sent = bytes.subarray(0, Math.max(bytes.findLastIndex(Boolean) + 1, 1))
      const count = bytes.length - sent.length
      const [, , received] = run([
        `writel ${CONTROL} ${USER_MODE}`,
        `b64write ${WINDOW} ${sent.length} ${sent.toString('base64')}`,
        ...(count > 0 ? [`b64read ${WINDOW} ${count}`] : []),
        deselect,
      ])
      const reply = Buffer.from(received.slice('OK '.length), 'base64')
      return Buffer.concat([Buffer.alloc(sent.length, 0xff), reply])
    },
    /** The image file is complete once this returns. */
    async stop(): Promise<void> {
      if (!qemu.kill()) return
      await once(qemu, 'exit')
      closeSync(requests)
      closeSync(replies)
    },
  }
}

/** A model's size, found without claw: the address at which a byte written at 0 shows again. */
export async function measureFlashModel(model: string): Promise<number> {
  const { transfer, stop } = startFlashModel(model)
  for (const instruction of [[0xb7], [0x06], [0x02, 0, 0, 0, 0, 0x5a]]) transfer(instruction)
  const isStart = (at: number) => transfer([0x03, at >> 24, at >> 16, at >> 8, at, 0])[5] === 0x5a
  let sizeBytes = 1024
  while (sizeBytes < 2 ** 30 && !isStart(sizeBytes)) sizeBytes *= 2
  await stop()
  return sizeBytes
}
