import { type CapabilityDefinition, ClawError, type DeviceView } from '@claw/core'

declare module '@claw/core' {
  interface Capabilities {
    readonly my_board?: { readonly channels: number }
  }
  interface Commands {
    'my_board.read': { params: { channel: number }; response: { percent: number } }
    'my_board.set': { params: { channel: number; percent: number }; response: undefined }
  }
}

const off = (channel: number) => ({ name: 'my_board.set', params: { channel, percent: 0 } })

function targetsOf(channel: number, device: DeviceView) {
  const count = device.capabilities.my_board?.channels ?? 0
  if (Number.isInteger(channel) && channel >= 1 && channel <= count) return [{ channel }]
  throw new ClawError('invalid_argument', `there is no channel ${channel}. Use 1 to ${count}.`)
}

/** `inspect` tells claw what a Command will do. It does no I/O, and throws to refuse. */
export const capability: CapabilityDefinition = {
  name: 'my_board',
  ruleKeys: { channel: {} },
  amounts: ['percent'],
  commands: {
    read: {
      inspect: ({ channel }: { channel: number }, device) => ({
        effect: 'read',
        targets: targetsOf(channel, device),
      }),
    },
    set: {
      inspect({ channel, percent }: { channel: number; percent: number }, device) {
        return {
          effect: 'write',
          targets: targetsOf(channel, device),
          amounts: { percent },
          // claw sends `release` at a stop, and when a long-lived process ends.
          holds: [
            { output: `channel ${channel}`, release: percent > 0 ? off(channel) : undefined },
          ],
        }
      },
    },
  },
  // Sent at every stop, so it also turns off what an earlier command left on.
  safeState: ({ capabilities }) =>
    Array.from({ length: capabilities.my_board?.channels ?? 0 }, (_, index) => off(index + 1)),
}
