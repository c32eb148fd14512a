import { match, ok } from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createPlace, FIRMWARE, type Place, program } from '../place.js'
import type { Call } from './agent.js'
import { ERRORS, PROMPT } from './boot-log.js'
import { startQemu } from './qemu.js'

/** A script checks the text of its results, so it counts only calls that show the answer. */
type Script = (call: Call) => Promise<void>

interface Job {
  title: string
  setUp(): Place | Promise<Place>
  /** The best calls with today's tools. */
  now: Script
  /** The best calls with only the tools and arguments of 0.1.0. Absent if those cannot do it. */
  before?: Script
}

const confirm = true

const board = (more = '') =>
  createPlace(`plugins = [${JSON.stringify(program('board-plugin'))}, "@claw/chips"]\n${more}`)

const bringUp: Script = async (call) => {
  match(await call('i2c_identify'), /0x50: .*0x60: .*0x68: .*ds3231.*0x76: bme280/s)
  const steps = [
    { tool: 'sensor_read', args: { addr: '0x76' } },
    { tool: 'sensor_read', args: { addr: '0x68', chip: 'ds3231' } },
    { tool: 'memory_read', args: { chip: '24c32', len: 16 } },
    { tool: 'memory_read', args: { chip: 'spi-nor', len: 16 } },
    { tool: 'serial_write', args: { text: 'AT', newline: 'cr', until: ['OK'] } },
  ]
  match(await call('batch', { steps, confirm }), /temperature_c: 22\.5.*datetime.*EF.?40.*OK/is)
}

const LED_MAP = `[LS0]
register = 0x06
fields.LED0 = { bits = "1:0", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }
fields.LED1 = { bits = "3:2", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }
`

const changeField: Job = {
  title: 'Change one field of a register',
  setUp() {
    const place = board('[[chips]]\nname = "leds"\naddr = 0x60\nregisters = "leds.toml"\n')
    writeFileSync(join(place.cwd, 'leds.toml'), LED_MAP)
    return place
  },
  async now(call) {
    const args = { name: 'leds', register: 'LS0', fields: 'LED1=on', confirm }
    match(await call('register_write', args), /0x55.*0x51/s)
  },
  async before(call) {
    const at = { addr: '0x60', register: '0x06' }
    match(await call('i2c_read', at), /0x55/)
    const steps = [
      { tool: 'i2c_write', args: { ...at, data: '0x51' } },
      { tool: 'i2c_read', args: at },
    ]
    match(await call('batch', { steps, confirm }), /0x51/)
  },
}

function checkErrorsAreIn(text: string): void {
  for (const error of ERRORS.values()) ok(text.includes(error), `"${error}" was not shown.`)
}

const findErrors: Job = {
  title: 'Find the errors in a boot log',
  setUp: board,
  async now(call) {
    await call('serial_control', { reset: true, until: [PROMPT], file: 'boot.log', confirm })
    checkErrorsAreIn(await call('serial_read', { grep: '(?i)error|fail' }))
  },
  async before(call) {
    let seen = await call('serial_control', { reset: true, idle_ms: 200, confirm })
    while (!seen.includes(PROMPT)) seen += await call('serial_read', { idle_ms: 200 })
    checkErrorsAreIn(seen)
  },
}

const BAD_READ = '2'

const explainCrash: Job = {
  title: 'Explain a crash',
  async setUp() {
    const elf = join(createPlace().cwd, 'app.elf')
    execFileSync(join(FIRMWARE, 'build'), [BAD_READ, elf])
    return createPlace(`[[peripherals.devices]]
board_type = "gdb"
server = "${await startQemu(elf)}"
elf = ${JSON.stringify(elf)}
`)
  },
  async now(call) {
    match(await call('debug_status'), /precise bus error.*0xCCCC0000.*crash at \S*faults\.c:\d+/s)
  },
}

const SOAK_ROUNDS = 1000
const MAX_BATCH_STEPS = 256
const SOAK_ROUND = [
  { tool: 'gpio_toggle', args: { pin: 17 } },
  { tool: 'serial_write', args: { text: 'AT', newline: 'cr', until: ['OK\r\n'] } },
]

const soakTest: Job = {
  title: 'Run a soak test of 1,000 rounds',
  setUp: board,
  async now(call) {
    const args = { steps: SOAK_ROUND, repeat: SOAK_ROUNDS, background: true, confirm }
    const [job] = /job-\w+/.exec(await call('batch', args)) ?? []
    match(await call('job_status', { job, wait_ms: 50_000 }), /done.*1000/s)
  },
  async before(call) {
    const roundsInBatch = MAX_BATCH_STEPS / SOAK_ROUND.length
    for (let left = SOAK_ROUNDS; left > 0; left -= roundsInBatch) {
      const steps = Array(Math.min(left, roundsInBatch)).fill(SOAK_ROUND).flat()
      await call('batch', { steps, confirm })
    }
  },
}

const reflash: Script = async (call) => {
  match(await call('memory_read', { chip: 'spi-nor', file: 'backup.bin' }), /read twice alike/)
  match(await call('memory_write', { chip: 'spi-nor', file: 'image.bin', confirm }), /verified/i)
}

function boardWithImage(): Place {
  const place = board()
  writeFileSync(join(place.cwd, 'image.bin'), randomBytes(2 ** 18))
  return place
}

export const JOBS: Job[] = [
  { title: 'Bring up an unknown board', setUp: board, now: bringUp, before: bringUp },
  changeField,
  findErrors,
  explainCrash,
  soakTest,
  { title: 'Reflash and verify', setUp: boardWithImage, now: reflash, before: reflash },
]
