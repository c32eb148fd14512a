import { defineBoard, definePlugin } from '@claw/core'
import { checkLinux } from '@claw/posix'
import { anchorPath, discoverHeader, findChip, type Settings, settings } from './discovery.js'
import { createGpio } from './peripheral.js'

export default definePlugin({
  name: '@claw/rpi-gpio',
  apiVersion: 1,
  offers: ['gpio'],
  check: () => checkLinux(),
  boards: [
    defineBoard<Settings>({
      type: 'rpi-gpio',
      alias: 'gpio',
      settings,
      discover: async () => [discoverHeader()],
      foundAs: (name = 'gpio0') => (name === 'gpio0' ? { id: 'header', settings: {} } : undefined),
      async claims(settings, context) {
        try {
          return [findChip(anchorPath(settings, context)).path]
        } catch {
          // A chip that cannot be found takes nothing, and `locate` gives the reason.
          return []
        }
      },
      create: ({ name, settings }, context) =>
        createGpio(name, anchorPath(settings, context), context),
    }),
  ],
})
