import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'

// flashrom's "Serial Flasher Protocol Specification", as far as an SPI programmer needs it.
const [ACK, NAK] = [0x06, 0x15]
const SPI_OPERATION = 0x13
const SPI_HEADER_BYTES = 7

/** By command: its parameters' length, and its answer. Reads and writes are at most 4096 bytes. */
const FIXED: Record<number, [parameterBytes: number, answer: number[]]> = {
  0: [0, [ACK]],
  1: [0, [ACK, 1, 0]],
  // The bitmap of these commands.
  2: [0, [ACK, 0x27, 0x01, 0x0f, ...new Uint8Array(29)]],
  5: [0, [ACK, 0x08]],
  8: [0, [ACK, 0x00, 0x10, 0x00]],
  16: [0, [NAK, ACK]],
  17: [0, [ACK, 0x00, 0x10, 0x00]],
  18: [1, [ACK]],
}

type Transfer = (bytes: Uint8Array) => Uint8Array

/** The first command's length and answer, or undefined if it has not all arrived. */
function answer(input: Buffer, transfer: Transfer): [number, Uint8Array] | undefined {
  if (input.length === 0) return undefined
  if (input[0] !== SPI_OPERATION) {
    const [parameterBytes, reply] = FIXED[input.readUint8()] ?? [0, [NAK]]
    return input.length > parameterBytes ? [1 + parameterBytes, Buffer.from(reply)] : undefined
  }
  if (input.length < SPI_HEADER_BYTES) return undefined
  const [sentBytes, receivedBytes] = [input.readUintLE(1, 3), input.readUintLE(4, 3)]
  const end = SPI_HEADER_BYTES + sentBytes
  if (input.length < end) return undefined
  const sent = Buffer.concat([input.subarray(SPI_HEADER_BYTES, end), Buffer.alloc(receivedBytes)])
  return [end, Buffer.concat([Buffer.of(ACK), transfer(sent).subarray(sentBytes)])]
}

/** Lets flashrom drive a simulated chip. `programmer` is the value for its -p. */
export async function serveSerprog(transfer: Transfer) {
  const server = createServer({ noDelay: true }, (socket) => {
    let input = Buffer.alloc(0)
    socket.on('data', (chunk: Buffer) => {
      input = Buffer.concat([input, chunk])
      for (let next = answer(input, transfer); next; next = answer(input, transfer)) {
        input = input.subarray(next[0])
        socket.write(next[1])
      }
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  return { programmer: `serprog:ip=127.0.0.1:${port}`, close: () => server.close() }
}
