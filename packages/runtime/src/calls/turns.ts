import type { Reach } from '@claw/core'
import type { Device } from '../devices/device.js'
import type { Call } from './call.js'

/** Waits for the device, and keeps it until the call ends. It joins the queue at once. */
export function takeTurn(call: Call, device: Device): Promise<void> | undefined {
  const keep = () => {
    call.holdings.turns.set(device, 'held')
    call.defer(() => device.queue.release())
    device.queue.lend()
  }
  if (device.queue.tryTake()) return void keep()
  call.waitingFor = device
  return device.queue.take(call.signal).then(() => {
    if (call.waitingFor === device) call.waitingFor = undefined
    keep()
  })
}

/** The same for an urgent read, which may get the device inside another call's turn. */
export async function borrowTurn(call: Call, device: Device, reach: Reach): Promise<void> {
  await device.queue.borrow(reach, call.signal)
  call.holdings.turns.set(device, 'borrowed')
  call.defer(() => device.queue.giveBack())
}
