import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import aardvark from '@claw/aardvark'
import chips from '@claw/chips'
import datasheet from '@claw/datasheet'
import { createFolder, createPty } from '@claw/fixtures'
import gdb from '@claw/gdb'
import modbus from '@claw/modbus'
import { boot } from '@claw/runtime'
import sim, { createBench, RegisterChip } from '@claw/sim'
import supply from '@claw/supply'
import { onTestFinished } from 'vitest'
import { createMockAardvark } from '../../../boards/aardvark/test/mock-aardvark.js'
import { AT, ELF } from '../../../boards/gdb/test/bench.js'
import { fullFirmware } from '../../../boards/line-protocol/test/scripted-board.js'
import { createNucleoPlugin } from '../../../boards/nucleo-f401re/src/plugin.js'
import { addStLink, createImage, takeImage } from '../../../boards/nucleo-f401re/test/host.js'
import { createPicoPlugin } from '../../../boards/pico/src/plugin.js'
import { addUsbPort } from '../../../boards/pico/test/host.js'
import { createPdf } from '../../datasheet/test/pdf.js'
import { everyTool } from './every-tool.js'

const LEDS = `[LS0]
register = 0x06
fields.LED0 = { bits = "1:0", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }
fields.LED1 = { bits = "3:2", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }`

async function start(config, files = {}, home = {}) {
  const place = { cwd: createFolder(files), env: { CLAW_HOME: createFolder(home) } }
  // With `only`, a tool switch does not load this machine's own buses.
  const claw = await boot(config, { ...place, only: config.plugins })
  onTestFinished(() => claw.close())
  return claw
}

const startOne = (plugin, device, files?) =>
  start({ plugins: [plugin], peripherals: { devices: [device] } }, files)

const startTarget = () =>
  startOne(
    gdb,
    { name: 'mcu', board_type: 'gdb', server: 'sim', gdb: false, elf: 'app.elf' },
    { 'app.elf': ELF },
  )

/** A Pico with MicroPython's raw REPL, which has claw's main.py already. */
function startPicoPort() {
  const source = readFileSync(join(import.meta.dirname, '../../../boards/pico/firmware/main.py'))
  const digest = createHash('sha256').update(source).digest('hex')
  const firmware = fullFirmware('name=claw-pico version=1')
  const pty = createPty()
  onTestFinished(() => pty.close())
  let [received, raw] = ['', false]
  pty.onData((chunk) => {
    for (const character of String(chunk)) {
      if (character === '\x01') {
        ;[received, raw] = ['', true]
        void pty.write('raw REPL; CTRL-B to exit\r\n>')
      } else if (character === '\x02') raw = false
      else if (character === (raw ? '\x04' : '\n')) {
        const printed = received.includes('import rp2') ? 'True' : digest
        void pty.write(raw ? `OK${printed}\x04\x04>` : `${firmware(received)}\r\n`)
        received = ''
      } else if (character !== '\x04') received += character
    }
  })
  return pty.path
}

/** What the examples run on. The page shows `about`, so that a reader can repeat them. */
export const BENCHES = {
  sim: { start: () => start({ plugins: [sim, chips], tools: everyTool.tools }) },
  registers: {
    about: 'on a simulated chip that is declared as `leds`, with a [register map](chips.md)',
    start: () =>
      start(
        {
          plugins: [createBench({ i2c: { 96: new RegisterChip() } }).plugin],
          chips: [{ name: 'leds', addr: 0x60, registers: 'leds.toml' }],
        },
        { 'leds.toml': LEDS },
      ),
  },
  target: { about: 'on the simulated debug target, with no GDB installed', start: startTarget },
  crashedTarget: {
    about: 'on the simulated debug target after a fault, with no GDB installed',
    async start() {
      const claw = await startTarget()
      await claw.twin('mcu').crash({ cfsr: 0x8200, address: 0xcccc_0000, pc: AT.crash + 8 })
      return claw
    },
  },
  supply: {
    about: 'on the simulated supply, with channel 1 named `dut`',
    start: () =>
      startOne(supply, {
        name: 'psu',
        board_type: 'supply',
        model: 'sim',
        channels: { dut: { channel: 1 } },
      }),
  },
  modbus: {
    about: 'on the simulated Modbus unit',
    start: () => startOne(modbus, { name: 'plc', board_type: 'modbus', port: 'sim' }),
  },
  datasheet: {
    about: 'with a two-page `tmp102.pdf` saved',
    async start() {
      const pdf = await createPdf(['Overview', 'The configuration register is at 0x01.'])
      return start({ plugins: [datasheet] }, {}, { 'hardware/datasheets/tmp102.pdf': pdf })
    },
  },
  aardvark: {
    about: "on a mock of the Aardvark's library",
    start: () => start({ plugins: [aardvark], options: createMockAardvark().options }),
  },
  nucleo: {
    about: "with a folder in place of the board's drive",
    start() {
      const root = createFolder()
      void takeImage(addStLink(root, { tty: 'ttyACM0' }))
      const options = { '@claw/nucleo-f401re': { mounts: [join(root, 'media')] } }
      return start({ plugins: [createNucleoPlugin(root)], options }, { 'app.bin': createImage() })
    },
  },
  pico: {
    about: 'on a scripted port that answers as a Pico',
    start() {
      const root = createFolder()
      addUsbPort(root, 'ttyACM0', startPicoPort(), 'e6614c311b7e6f35')
      return start({ plugins: [createPicoPlugin(root)], options: { '@claw/pico': { mounts: [] } } })
    },
  },
}
