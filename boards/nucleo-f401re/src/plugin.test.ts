import { createFolder } from '@claw/fixtures'
import { createHarness } from '@claw/testkit'
import { expect, onTestFinished, test } from 'vitest'
import { basicFirmware, startBoard } from '../../line-protocol/test/scripted-board.js'
import { addStLink } from '../test/host.js'
import { createNucleoPlugin } from './plugin.js'

test("discovery finds each ST-LINK but those whose drive has another board's label", async () => {
  const root = createFolder()
  addStLink(root, { tty: 'ttyACM0', udev: true })
  addStLink(root, { tty: 'ttyACM1', udev: true, label: 'NODE_F767ZI' })
  addStLink(root, { tty: 'ttyACM2' })
  const found = await (await createHarness(createNucleoPlugin(root))).discover()
  expect(found.map(({ id }) => id)).toEqual(['066BttyACM0', '066BttyACM2'])
})

test('firmware with no name is driven on a configured board, and refused on a discovered one', async () => {
  const root = createFolder()
  const board = startBoard(basicFirmware('ERR unknown'))
  addStLink(root, { tty: 'ttyACM0', target: board.pty.path })
  const harness = await createHarness(createNucleoPlugin(root))
  const [found] = await harness.discover()
  const discovered = await harness.create(found.settings)
  await expect(discovered.peripheral.connect()).rejects.toThrow('runs other firmware')

  const { peripheral, send } = await harness.create({ port: board.pty.path })
  onTestFinished(() => peripheral.disconnect())
  await peripheral.connect()
  await send('gpio.write', { pins: [{ pin: 'D13', state: 'high' }] })
  expect(board.requests.filter((request) => request.startsWith('GPIO'))).toEqual([
    'GPIO_WRITE 13 1',
  ])
})

test('a number is a D pin, and an A pin only to the ADC. No name leads to a protected pin', async () => {
  const { peripheral } = await (await createHarness(createNucleoPlugin(createFolder()))).create({})
  const named = (capability: 'gpio' | 'adc') => (wanted: string) =>
    peripheral.capabilities[capability].pins.find(({ name, aliases }) =>
      [name, ...aliases].includes(wanted),
    )?.name
  expect(['13', 'PA5', 'LED', '2'].map(named('gpio'))).toEqual(['D13', 'D13', 'D13', 'D2'])
  expect(['0', '2', 'PC0'].map(named('adc'))).toEqual(['A0', 'A2', 'A5'])
  expect(['0', '1', 'D0', 'PA2', 'PA3', 'PA13', 'PA14'].filter(named('gpio'))).toEqual([])
})
