import { expect, test } from 'vitest'
import { useRig } from '../rig/index.js'

const rig = useRig()

test('a process in the guest gets its input, and gives back its output and status', async () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, value) => value)
  const cwd = await rig.folder({ bytes })
  expect(await rig.sh('od -An -v -tx1 bytes | tr -d " \n"', { cwd })).toBe(
    Buffer.from(bytes).toString('hex'),
  )
  await expect(rig.sh('echo why >&2; exit 3')).rejects.toThrow(/ended with 3:\nwhy/)
})

test('the wire log shows what i2ctransfer sent', async () => {
  await rig.sh('rig-chips qom-set tmp105 temperature 21500')
  expect(await rig.wire(() => rig.sh('i2ctransfer -y 1 w1@0x48 0 r2'))).toEqual([
    'start 0x48',
    'send 0x00',
    'start-read 0x48',
    'recv 0x15',
    'recv 0x80',
    'nack 0x48',
    'finish 0x48',
  ])
})

test("with like_pi, i2ctransfer gets the errors of a Raspberry Pi's driver", async () => {
  await expect(rig.sh('i2ctransfer -y 1 r1@0x33')).rejects.toThrow('No such device or address')
  await rig.setI2c('like_pi', true)
  await expect(rig.sh('i2ctransfer -y 1 r1@0x33')).rejects.toThrow('Remote I/O error')
  await expect(rig.sh('i2ctransfer -y 1 r1@0x48 r1')).rejects.toThrow('Operation not supported')
  expect(await rig.sh('i2ctransfer -y 1 w1@0x4c 0xfe r1')).toBe('0x55')
})
