import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startBoard } from '../../../boards/line-protocol/test/scripted-board.js'
import { createNucleoPlugin } from '../../../boards/nucleo-f401re/src/plugin.js'
import { addStLink, createImage, takeImage } from '../../../boards/nucleo-f401re/test/host.js'
import { createSerialBoard } from '../../../boards/serial/src/board.js'
import { openLine } from '../../../boards/serial/src/native.js'

const HALT = 'The interface firmware FAILED to reset/halt the target MCU'
const APP = { file: 'app.bin' }

/** A machine whose USB ports and drives are folders. */
async function startBench(probes: Omit<Parameters<typeof addStLink>[1], 'tty'>[], config = {}) {
  const root = createFolder()
  const drives = probes.map((probe, n) => addStLink(root, { tty: `ttyACM${n}`, ...probe }))
  const cwd = createFolder({ 'app.bin': createImage(), 'app.elf': '\x7fELF' })
  const options = { '@claw/nucleo-f401re': { mounts: [join(root, 'media')] } }
  const claw = await boot({ plugins: [createNucleoPlugin(root)], options, ...config }, { cwd })
  onTestFinished(() => claw.close())
  return {
    drives,
    flash: (args = {}, options = {}) =>
      claw.call('nucleo_flash', { confirm: true, ...args }, options),
    copies: () => drives.flatMap((drive) => readdirSync(drive).filter((name) => /BIN/.test(name))),
  }
}

test("a discovered Nucleo is not plain serial, and another board's ST-LINK is", async () => {
  const root = createFolder()
  addStLink(root, { tty: 'ttyACM0', udev: true })
  addStLink(root, { tty: 'ttyACM1', udev: true, label: 'NODE_F767ZI' })
  const plain = { ...serial, boards: [createSerialBoard({ root, openLine })] }
  const claw = await boot({ plugins: [plain, createNucleoPlugin(root)] })
  onTestFinished(() => claw.close())
  const { devices } = (await claw.call('device_list')).data
  expect(devices.map(({ name }) => name).sort()).toEqual(['nucleo0', 'ttyACM1'])
})

test('a given image is copied whole, and is done once the drive is back without it', async () => {
  const { flash, drives } = await startBench([{}])
  const flashing = flash(APP)
  expect(await takeImage(drives[0])).toEqual(createImage())
  renameSync(drives[0], `${drives[0]}1`)
  expect(await flashing).toMatchObject({
    success: true,
    output: expect.stringContaining('Whether it runs was not checked'),
    data: { firmware: null, bytes: 256 },
  })
})

test('FAIL.TXT is the error', async () => {
  const { flash, drives } = await startBench([{}])
  const flashing = flash()
  await takeImage(drives[0], () => writeFileSync(join(drives[0], 'FAIL.TXT'), `${HALT}\r\n`))
  expect(await flashing).toMatchObject({
    code: 'verify_failed',
    error: expect.stringContaining(`"${HALT}"`),
    data: { changed: true },
  })
})

test('an image that the probe never takes times out, whatever an old FAIL.TXT says', async () => {
  const { flash, drives } = await startBench([{}])
  writeFileSync(join(drives[0], 'FAIL.TXT'), HALT)
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())
  const clock = setInterval(() => vi.setSystemTime(Date.now() + 1000), 10)
  onTestFinished(() => clearInterval(clock))
  expect(await flash(APP)).toMatchObject({ code: 'timeout' })
  expect(existsSync(join(drives[0], 'CLAW.BIN'))).toBe(true)
})

test.each([
  ['name=claw-nucleo-f401re version=0ld', 'still runs its old firmware'],
  ['name=blink version=1', 'runs other firmware'],
])("claw's image is no success while %s answers", async (identity, why) => {
  const { pty } = startBoard((line) => (line === 'INFO' ? `INFO protocol=1 ${identity}` : 'PONG'))
  const { flash, drives } = await startBench([{ target: pty.path }])
  const [result] = await Promise.all([flash(), takeImage(drives[0])])
  expect(result).toMatchObject({ success: false, error: expect.stringContaining(why) })
  expect(result.data.changed).toBe(true)
})

test('with two Nucleos it asks which, and copies only to the drive of that one', async () => {
  const { flash, drives, copies } = await startBench([{ udev: true }, { udev: true }])
  expect(await flash(APP)).toMatchObject({
    code: 'ambiguous_device',
    error: expect.stringMatching(/nucleo0.*nucleo1/),
  })
  const [result] = await Promise.all([flash({ ...APP, device: 'nucleo1' }), takeImage(drives[1])])
  expect([result.success, copies()]).toEqual([true, []])
})

const RULE = { policy: { rules: [{ pins: ['D7'], access: 'read' }] } }
const NAMED = { device: 'nucleo0' }

test.each([
  ['no board', [], {}, {}, 'no_device', 'no Nucleo'],
  ['another Nucleo model', [{ code: '0818' }], {}, {}, 'unsupported', 'board code 0818'],
  [
    'a drive that may be the other one',
    [{ code: '0818' }, {}],
    NAMED,
    {},
    'ambiguous_device',
    'unplug',
  ],
  ['a broken ELF file', [{}], { file: 'app.elf' }, {}, 'invalid_argument', 'not valid ELF'],
  ['a rule on one pin', [{}], {}, RULE, 'denied', ''],
  ['a rule on one pin, with a file', [{}], APP, RULE, 'denied', ''],
  ['no confirm', [{}], { confirm: false }, {}, 'confirmation_required', ''],
])('nothing is copied for %s', async (_, probes, args, config, code, why) => {
  const { flash, copies } = await startBench(probes, config)
  expect(await flash(args)).toMatchObject({ code, error: expect.stringContaining(why) })
  expect(copies()).toEqual([])
})

test('a flash that is cancelled before the copy has changed nothing', async () => {
  const { flash, copies } = await startBench([{}])
  const controller = new AbortController()
  const result = await flash(APP, {
    signal: controller.signal,
    onProgress: () => controller.abort(),
  })
  expect([result.code, result.data.changed, copies()]).toEqual(['cancelled', false, []])
})

test('a drive that is not mounted is named', async () => {
  const { flash, drives } = await startBench([{}])
  rmSync(drives[0], { recursive: true })
  expect(await flash()).toMatchObject({
    code: 'no_device',
    error: expect.stringMatching(/NODE_F401RE.*Nothing was changed/),
  })
})
