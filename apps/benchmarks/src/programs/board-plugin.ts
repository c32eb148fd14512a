// The board that the whole jobs work on: the simulator's chips, an LED driver, and a console.
import { Bme280, createBench, Ds3231, Eeprom, Modem, RegisterChip, SpiFlash } from '@claw/sim'
import { bootLog } from '../jobs/boot-log.js'

const modem = new Modem()
const leds = new RegisterChip()
leds.registers[0x06] = 0x55

export default createBench({
  i2c: { 80: new Eeprom(), 96: leds, 104: new Ds3231(), 118: new Bme280() },
  spi: new SpiFlash({ timeScale: 0 }),
  uart: {
    receive: (bytes, reply) => modem.receive(bytes, reply),
    reset: (reply) => reply(bootLog()),
  },
}).plugin
