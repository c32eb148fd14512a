import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { expect, onTestFinished, test } from 'vitest'
import { createPicoPlugin } from '../../../boards/pico/src/plugin.js'
import { addUsbPort, INFO_UF2 } from '../../../boards/pico/test/host.js'
import { createUf2, RP2350 } from '../../../boards/pico/test/uf2.js'
import { MAIN_PY, startPico } from '../pico/index.js'

const BLINK = 'import time\nwhile True:\n    print("blink")\n    time.sleep(0.05)\n'

/** A machine whose USB ports and drives are folders. Each of `picos` is the files in one's flash. */
async function startBench({
  picos = [] as Record<string, string>[],
  drives = [] as string[],
  config = {},
}) {
  const root = createFolder()
  const media = createFolder({
    'CIRCUITPY/INFO_UF2.TXT': 'Board-ID: SAMD21G18A-Feather-v0\n',
    ...Object.fromEntries(drives.map((name) => [`${name}/INFO_UF2.TXT`, INFO_UF2])),
  })
  const cwd = createFolder({ 'pico.uf2': createUf2(), 'pico2.uf2': createUf2({ family: RP2350 }) })
  let count = 0
  function plugIn(files: Record<string, string>) {
    const pico = startPico({ files })
    onTestFinished(() => pico.close())
    addUsbPort(root, `ttyACM${count}`, pico.port, `e66${count++}`)
    return { ...pico, file: (name: string) => readFileSync(join(pico.flash, name), 'utf8') }
  }
  const boards = picos.map(plugIn)
  const claw = await boot(
    {
      plugins: [createPicoPlugin(root)],
      options: { '@claw/pico': { mounts: [media] } },
      ...config,
    },
    { cwd },
  )
  onTestFinished(() => claw.close())
  const flash = (args = {}, options = {}) =>
    claw.call('pico_flash', { confirm: true, ...args }, options)
  return { claw, flash, boards, plugIn, media }
}

test('a Pico in BOOTSEL mode gets MicroPython and the firmware, and then lights its LED', async () => {
  const { claw, flash, plugIn, media, boards } = await startBench({
    picos: [],
    drives: ['RPI-RP2'],
  })
  const progress: number[] = []
  const flashing = flash(
    { file: 'pico.uf2' },
    { onProgress: (done: number) => progress.push(done) },
  )

  const copy = join(media, 'RPI-RP2/micropython.uf2')
  await expect.poll(() => existsSync(copy) && readFileSync(copy).equals(createUf2())).toBe(true)
  rmSync(join(media, 'RPI-RP2'), { recursive: true })
  boards.push(plugIn({}))

  expect(await flashing).toMatchObject({
    success: true,
    data: { firmware: 'claw-pico', installed_micropython: true },
  })
  expect(boards[0].file('main.py')).toBe(MAIN_PY)
  expect(progress).toEqual(progress.toSorted((one, other) => one - other))
  expect(progress.at(-1)).toBe(100)
  expect(await claw.call('gpio_write', { pin: 'LED', value: 1, confirm: true })).toMatchObject({
    success: true,
  })
  expect(boards[0].chip.readPin(25)).toBe(1)
})

test('a running program is stopped and kept, beside any earlier backup', async () => {
  const { claw, flash, boards } = await startBench({
    picos: [{ 'main.py': BLINK, 'main.py.1.bak': 'older' }],
  })
  expect(await claw.call('gpio_read', { pin: 2 })).toMatchObject({
    code: 'unsupported',
    error: expect.stringContaining('Use serial_read'),
  })
  expect(await flash({ file: 'pico.uf2' })).toMatchObject({
    output: expect.stringMatching(/UF2 was not used.*main\.py\.2\.bak/),
  })
  expect(['main.py', 'main.py.1.bak', 'main.py.2.bak'].map(boards[0].file)).toEqual([
    MAIN_PY,
    'older',
    BLINK,
  ])
  expect(await claw.call('gpio_read', { pin: 2 })).toMatchObject({ data: { value: 0 } })
})

test('flashing a connected Pico that is up to date leaves no file behind', async () => {
  const { claw, flash, boards } = await startBench({ picos: [{ 'main.py': MAIN_PY }] })
  expect(await claw.call('gpio_read', { pin: 2 })).toMatchObject({ success: true })
  expect(await flash()).toMatchObject({ success: true })
  expect(readdirSync(boards[0].flash)).toEqual(['main.py'])
  expect(await claw.call('gpio_read', { pin: 2 })).toMatchObject({ success: true })
})

test('a board whose firmware does not start is no success', async () => {
  const { flash } = await startBench({ picos: [{ 'boot.py': BLINK }] })
  expect(await flash()).toMatchObject({
    success: false,
    error: expect.stringContaining('no boot.py'),
  })
})

test("a cancelled upload leaves the owner's program in place", async () => {
  const { flash, boards } = await startBench({ picos: [{ 'main.py': BLINK }] })
  const cancel = new AbortController()
  const result = await flash({}, { signal: cancel.signal, onProgress: () => cancel.abort() })
  expect(result).toMatchObject({ code: 'cancelled' })
  expect(boards[0].file('main.py')).toBe(BLINK)
})

test('with two Picos it asks which, and flashes only that one', async () => {
  const { claw, flash, boards } = await startBench({ picos: [{}, {}] })
  // One that has failed its handshake is offline, and the likelier to be meant.
  await claw.call('gpio_read', { device: 'pico1', pin: 2 })
  expect(await flash()).toMatchObject({
    code: 'ambiguous_device',
    error: expect.stringMatching(/pico0.*pico1/),
  })
  expect(await flash({ device: 'pico1' })).toMatchObject({ success: true })
  expect(boards.map((board) => readdirSync(board.flash))).toEqual([[], ['main.py']])
})

test('nothing is copied for a wrong file, an unclear target, or a folder that is no BOOTSEL drive', async () => {
  const { flash, media } = await startBench({ picos: [{}], drives: ['A', 'B'] })
  const drive = join(media, 'A')
  expect(await flash({ file: 'pico.uf2' })).toMatchObject({
    code: 'ambiguous_device',
    error: expect.stringMatching(/pico0.*\/A.*\/B/),
  })
  expect(await flash({ file: 'pico.uf2', drive: join(media, 'CIRCUITPY') })).toMatchObject({
    code: 'ambiguous_device',
  })
  expect(await flash({ drive })).toMatchObject({
    error: expect.stringContaining('needs MicroPython'),
  })
  expect(await flash({ drive, file: 'pico2.uf2' })).toMatchObject({
    error: expect.stringContaining('for an RP2350'),
  })
  expect(
    await flash({ drive, file: join(createFolder({ 'a.uf2': createUf2() }), 'a.uf2') }),
  ).toMatchObject({ code: 'denied' })
  expect(await flash({ drive, file: 'pico.uf2', confirm: false })).toMatchObject({
    code: 'confirmation_required',
  })
  expect(
    readdirSync(media, { recursive: true }).filter((name) => String(name).endsWith('.uf2')),
  ).toEqual([])
})

test.each([
  ['running', { picos: [{}] }],
  ['in BOOTSEL mode', { drives: ['RPI-RP2'] }],
])('a rule on one pin forbids flashing a Pico that is %s', async (_, bench) => {
  const config = {
    peripherals: { devices: [{ name: 'oven', board_type: 'pico', serial_number: 'e660' }] },
    policy: { rules: [{ device: 'oven', pins: ['GP15'], access: 'read' }] },
  }
  const { flash } = await startBench({ ...bench, config })
  expect(await flash({ file: 'pico.uf2' })).toMatchObject({ code: 'denied' })
})

test("the user's own program is read, and stopped for MicroPython's prompt", async () => {
  const { claw } = await startBench({ picos: [{ 'main.py': BLINK }] })
  const wait = { timeout_ms: 60_000 }
  expect(await claw.call('serial_read', { until: 'blink\n', ...wait })).toMatchObject({
    success: true,
  })
  const type = (text: string) =>
    claw.call('serial_write', { text, until: '>>> ', ...wait, confirm: true })
  await type('\x03')
  expect((await type('6 * 7\r')).data.text).toMatch(/^42\s/m)
})
