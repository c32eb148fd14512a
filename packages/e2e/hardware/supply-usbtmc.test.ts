import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, test } from 'vitest'
import { modelNamed } from '../../../boards/supply/src/models.js'
import { SimulatedSupply } from '../../../boards/supply/src/simulator/instrument.js'
import { useRig } from '../rig/index.js'

const rig = useRig()

const MODULES = [
  'common/usb-common',
  'core/usbcore',
  'gadget/udc/udc-core',
  'gadget/libcomposite',
  'gadget/function/usb_f_fs',
  'gadget/udc/dummy_hcd',
  'class/usbtmc',
]
const GADGET = '/sys/kernel/config/usb_gadget/supply'
const CONFIG = `plugins = ["@claw/supply"]

[[peripherals.devices]]
name = "psu"
board_type = "supply"
port = "/dev/usbtmc0"
channels.dut = { channel = 2, max_volts = 3.6 }
`

/** Puts a simulated DP832 on the guest's USB, where the kernel's own driver finds it. */
async function plugIn() {
  await rig.sh(`cd ${process.env.RIG_CACHE}/debian
    for module in ${MODULES.join(' ')}; do
      bin/busybox insmod lib/modules/*/kernel/drivers/usb/$module.ko
    done
    mkdir ${GADGET} ${GADGET}/configs/c.1 ${GADGET}/functions/ffs.tmc /run/tmc
    ln -s ${GADGET}/functions/ffs.tmc ${GADGET}/configs/c.1
    mount -t functionfs tmc /run/tmc`)
  const program = join(import.meta.dirname, 'in-guest/usbtmc-gadget.py')
  const gadget = rig.spawn(`exec /usr/bin/python3 ${program} /run/tmc ${GADGET}`)
  const supply = new SimulatedSupply(modelNamed('DP832'))
  gadget.stderr.pipe(process.stderr, { end: false })
  createInterface(gadget.stdout).on('line', (line) => {
    const reply = supply.receive(line)
    if (reply) gadget.stdin.write(reply)
  })
  await rig.sh('timeout 60 sh -c "until [ -c /dev/usbtmc0 ]; do sleep 0.2; done"')
  return supply.panel
}

test("a supply is set and read through Linux's usbtmc driver, and unplugging it is an error", async () => {
  const panel = await plugIn()
  const { client, call } = await rig.mcp({ cwd: await rig.folder({ 'claw.toml': CONFIG }) })
  const set = await call('supply_set', { volts: 3.3, amps: 0.1, output: 'on', confirm: true })
  expect(set.content[0].text).toBe('dut (channel 2) is on: 3.3 V, 0.033 A (set to 3.3 V, 0.1 A)')
  expect(panel.output(2)).toMatchObject({ on: true, setVolts: 3.3, protectionVolts: 3.6 })
  await call('supply_set', { output: 'off', confirm: true })
  expect([panel.output(2).on, panel.errors]).toEqual([false, []])

  await rig.sh(`echo >${GADGET}/UDC`)
  expect((await call('supply_read')).content[0].text).toMatch(
    /usbtmc0 (was unplugged|does not exist)/,
  )
  await client.close()
})
