import aardvark from '@claw/aardvark'
import chips from '@claw/chips'
import type { Plugin } from '@claw/core'
import datasheet from '@claw/datasheet'
import gdb from '@claw/gdb'
import modbus from '@claw/modbus'
import nucleo from '@claw/nucleo-f401re'
import pico from '@claw/pico'
import type { Config } from '@claw/runtime'
import sim from '@claw/sim'
import supply from '@claw/supply'

/** It finds nothing and needs no library, so the list is the same on every machine. */
const blind = (plugin: Plugin): Plugin => ({
  ...plugin,
  check: undefined,
  boards: plugin.boards?.map((board) => ({ ...board, discover: undefined, claims: undefined })),
})

const enabled = { enabled: true }

/** A config under which every tool of claw's is listed. */
export const everyTool: Config = {
  plugins: [sim, chips, datasheet, gdb, supply, modbus, ...[aardvark, nucleo, pico].map(blind)],
  peripherals: {
    devices: [
      { board_type: 'aardvark', serial_number: '2237-000001' },
      { board_type: 'gdb', server: 'sim' },
      { board_type: 'supply', model: 'sim', channels: { dut: { channel: 1 } } },
      { board_type: 'modbus', port: 'sim' },
    ],
  },
  chips: [{ name: 'leds', device: 'sim0', addr: 0x60, registers: 'leds.toml' }],
  tools: { i2c: enabled, spi: enabled, serial: enabled },
}
