import { HEADER_BYTES, RING, RTT_ID } from '../rtt.js'
import type { SparseMemory } from './memory.js'

const RING_BYTES = 1024

/** The firmware's end of RTT channel 0. */
export class RttFirmware {
  /** Called with what claw sends. By default it is printed back. */
  onReceive = (bytes: Uint8Array) => this.print(bytes)
  #unsent: number[] = []

  /** The two ring buffers lie just below `top`. */
  constructor(
    private readonly memory: SparseMemory,
    private readonly block: number,
    private readonly top: number,
  ) {}

  print(bytes: Uint8Array): void {
    this.#unsent = [...this.#unsent, ...bytes]
  }

  start(): void {
    const ring = (index: number) => [0, this.top - index * RING_BYTES, RING_BYTES, 0, 0, 0]
    this.memory.write(this.block, RTT_ID)
    this.memory.writeWords(this.block + 16, 1, 1, ...ring(1), ...ring(2))
    this.#unsent = []
  }

  /** Takes what has arrived, and prints as much as fits. */
  run(): void {
    const { memory } = this
    const [up, down] = [this.block + HEADER_BYTES, this.block + HEADER_BYTES + RING.BYTES]
    const offset = (ring: number, field: number) => memory.readWord(ring + field) % RING_BYTES
    const advance = (ring: number, field: number) => {
      const at = offset(ring, field)
      memory.writeWords(ring + field, (at + 1) % RING_BYTES)
      return memory.readWord(ring + RING.ADDRESS) + at
    }
    const used = (ring: number) =>
      (offset(ring, RING.WRITE) - offset(ring, RING.READ) + RING_BYTES) % RING_BYTES

    const take = () => memory.read(advance(down, RING.READ), 1)
    if (used(down) > 0) this.onReceive(Buffer.concat(Array.from({ length: used(down) }, take)))
    for (const byte of this.#unsent.splice(0, RING_BYTES - 1 - used(up))) {
      memory.write(advance(up, RING.WRITE), Uint8Array.of(byte))
    }
  }
}
