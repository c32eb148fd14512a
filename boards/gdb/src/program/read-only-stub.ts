import type { Socket } from 'node:net'
import { CORE_REGISTERS, isDeviceMemory } from '../cortex-m/architecture.js'
import { ADDRESS_SPACE, endOf, type ReadMemory } from '../memory.js'
import { frame, PacketReader, wordToHex } from '../remote/packet.js'

const MAX_READ_BYTES = 2048
const REFUSED = 'E01'

const TYPES: Record<string, string> = { sp: 'data_ptr', pc: 'code_ptr' }

/** A target description of a Cortex-M with these registers, numbered in order. */
export const describeCore = (names: readonly string[]) =>
  '<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">' +
  names
    .map((name) => `<reg name="${name}" bitsize="32" type="${TYPES[name] ?? 'int'}"/>`)
    .join('') +
  '</feature></target>'

/** Answers a `qXfer` read, whose packet ends in the offset and the length. */
export function answerDocument(document: string, packet: string): string {
  const window = packet.slice(packet.lastIndexOf(':') + 1).split(',')
  const [offset = 0, len = 0] = window.map((number) => Number.parseInt(number, 16))
  return (offset + len < document.length ? 'm' : 'l') + document.slice(offset, offset + len)
}

/** All that GDB can see: registers that claw chose, and memory through policy. */
export interface View {
  registers: Readonly<Record<string, number>>
  read: ReadMemory
}

export async function answer(packet: string, { registers, read }: View): Promise<string> {
  if (packet.startsWith('qSupported')) return 'PacketSize=1000;qXfer:features:read+'
  if (packet.startsWith('qXfer:features:read:target.xml:')) {
    return answerDocument(describeCore(CORE_REGISTERS), packet)
  }
  if (packet === '?') return 'S05'
  if (packet === 'qAttached') return '1'
  if (packet === 'g') return CORE_REGISTERS.map((name) => wordToHex(registers[name] ?? 0)).join('')
  if (/^[HD]/.test(packet)) return 'OK'
  const [, address, len] = /^m([\da-f]{1,8}),([\da-f]{1,8})$/.exec(packet) ?? []
  if (!address) return /^[MXPGcsCSZz]/.test(packet) ? REFUSED : ''
  const range = {
    address: Number(`0x${address}`),
    len: Math.min(Number(`0x${len}`), MAX_READ_BYTES),
  }
  // GDB follows pointers, and reading a peripheral can change it.
  if (isDeviceMemory(range) || range.len === 0 || endOf(range) > ADDRESS_SPACE) return REFUSED
  return read(range.address, range.len).then(
    (bytes) => bytes.toString('hex'),
    () => REFUSED,
  )
}

/** Serves one GDB until it leaves. */
export async function serveView(socket: Socket, view: View): Promise<void> {
  const reader = new PacketReader()
  for await (const bytes of socket) {
    for (const event of reader.push(bytes)) {
      if (event.kind !== 'packet') continue
      socket.write('+')
      socket.write(frame(await answer(event.payload, view)), 'latin1')
    }
  }
}
