import { promisify } from 'node:util'
import type { Commands } from '@claw/core'
import { ioctlSync, runBlocking } from '@claw/posix'
import type { SpiMode, SpiOptions } from 'spi-device'
import type { Settings } from './discovery.js'

const SPI_IOC_RD_MODE = 0x80016b01
const SPI_MODE_3 = 0x03

/** The bits of the kernel's mode byte that describe the wiring, by spi-device's names. */
const WIRING = {
  chipSelectHigh: 0x04,
  lsbFirst: 0x08,
  threeWire: 0x10,
  loopback: 0x20,
  noChipSelect: 0x40,
  ready: 0x80,
}

/** The kernel's side of one chip select. Read a failure's errno with `errnoOf`. */
export interface Spidev {
  /** One message. Words wider than a byte are in the processor's byte order, both ways. */
  transfer(params: Commands['spi.transfer']['params']): Promise<Buffer>
  close(): void
}

/** spi-device clears whatever it is not given, and would make an active-high select active-low. */
function optionsInForce(fd: number): SpiOptions {
  const byte = Buffer.alloc(1)
  ioctlSync(fd, SPI_IOC_RD_MODE, byte)
  const bits = byte.readUInt8()
  const wiring = Object.entries(WIRING).map(([option, bit]) => [option, (bits & bit) !== 0])
  return { mode: (bits & SPI_MODE_3) as SpiMode, ...Object.fromEntries(wiring) }
}

export async function openSpidev({ bus, chip_select }: Settings, fd: number): Promise<Spidev> {
  const { default: spi } = await import('spi-device')
  const device = spi.openSync(bus, chip_select, optionsInForce(fd))
  const setOptions = promisify(device.setOptions.bind(device))
  const transfer = promisify(device.transfer.bind(device))
  return {
    transfer: ({ bytes, speedHz, mode, bits }) =>
      runBlocking(async () => {
        const [sendBuffer, receiveBuffer] = [Buffer.from(bytes), Buffer.alloc(bytes.length)]
        // Every time, since the mode belongs to the chip select and any program can change it.
        await setOptions({ mode })
        await transfer([
          { sendBuffer, receiveBuffer, byteLength: bytes.length, speedHz, bitsPerWord: bits },
        ])
        return receiveBuffer
      }),
    close: () => device.closeSync(),
  }
}
