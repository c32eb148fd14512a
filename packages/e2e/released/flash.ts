import { createBench, SpiFlash } from '@claw/sim'

export const CELLS = Buffer.alloc(0x3000, 'what the chip held before the write. ')

/** The chip of the stored journal. Its second sector was erased, and then the write was cut off. */
export function createInterruptedFlash() {
  const flash = new SpiFlash({ timeScale: 0, uniqueId: Buffer.from('one chip') })
  flash.load(0, Buffer.from(CELLS).fill(0xff, 0x1000, 0x2000))
  return { flash, plugin: createBench({ spi: flash }).plugin }
}
