import { createPty } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { AT, ELF, startBench } from '../../test/bench.js'
import { parseProgram } from '../program/program.js'
import { SimulatedChip } from '../sim/chip.js'
import { SimulatedStub } from '../sim/stub.js'
import { toHexText } from './packet.js'

const monitor = (command) => `qRcmd,${toHexText(command)}`

/** The simulated chip on a pty, with some answers replaced. Like a probe, it reads no running core. */
async function start(answer, settings = '') {
  const pty = createPty()
  onTestFinished(pty.close)
  const chip = new SimulatedChip(parseProgram(ELF, 'faults.elf'))
  const stub = new SimulatedStub(chip, (text) => void pty.write(Buffer.from(text, 'latin1')))
  const usual = stub.answer.bind(stub)
  stub.answer = (packet) =>
    answer(packet, chip) ?? (chip.isRunning && /^[mMpZz]/.test(packet) ? 'E01' : usual(packet))
  pty.onData((bytes) => stub.receive(bytes))
  return { chip, ...(await startBench(`server = "${pty.path}"\n${settings}`)) }
}

test('a Black Magic Probe is scanned and attached, and resets with vRun', async () => {
  let [isScanned, isAttached] = [false, false]
  // As in the probe's gdb_main.c.
  const { read, write, chip } = await start((packet, chip) => {
    if (packet === monitor('version')) return toHexText('Black Magic Probe')
    isScanned ||= packet === monitor('swdp_scan')
    if (packet.startsWith('qRcmd')) return packet === monitor('swdp_scan') ? 'OK' : ''
    if (packet === 'vAttach;1' && isScanned) [isAttached, chip.isRunning] = [true, false]
    if (!isAttached) return packet === 'qSupported' ? undefined : 'EFF'
    if (packet === 'vRun;') chip.reset()
    return /^vAttach|^vRun/.test(packet) ? 'T05' : undefined
  })
  expect((await read('debug_read', { at: 'ticks' })).data.value).toBe(0)
  expect(chip.isRunning).toBe(true)
  chip.registers.pc = AT.tick
  expect((await write('debug_flash', { run: false })).data.verified).toBe(true)
  expect([chip.registers.pc, chip.isRunning]).toEqual([AT.reset, false])
})

/** It halts the core when a client connects, and resets it on "r". */
function unknownServer(packet, chip) {
  if (packet === 'qSupported') chip.isRunning = false
  if (packet === monitor('r')) chip.reset()
  return packet.startsWith('qRcmd') ? (packet === monitor('r') ? 'OK' : '') : undefined
}

test('an unknown server resumes after connecting, and a reset that it refuses names the setting', async () => {
  const { read, write, chip } = await start(unknownServer)
  expect((await read('debug_status')).data.state).toBe('running')
  expect((await write('debug_run', { action: 'reset' })).error).toContain('Set reset_command')
  expect(chip.isRunning).toBe(true)
})

test('reset_command replaces the usual one', async () => {
  const { write, chip } = await start(unknownServer, 'reset_command = ["r"]')
  chip.registers.pc = AT.tick
  expect((await write('debug_run', { action: 'reset' })).data.pc).toBe(AT.reset)
})
