// model.mjs
import { createBench } from '@claw/sim'

/** The chip's 16-bit registers, by number. It is at 25 °C. */
export const words = { 0: 0x0c80, 1: 0x0220, 15: 0x0117 }

let pointer = 0
let count = 0
const part = {
  start() {
    count = 0
    return true
  },
  write(byte) {
    if (count++ === 0) pointer = byte
    else words[pointer] = ((words[pointer] << 8) | byte) & 0xffff
    return true
  },
  read: () => (count++ % 2 ? words[pointer] : words[pointer] >> 8) & 0xff,
}

export default createBench({ i2c: { 72: part } }).plugin
