import { defineBoard, definePlugin } from '@claw/core'
import { checkLinux } from '@claw/posix'
import { busPath, discoverBuses, foundAs, type Settings, settings } from './discovery.js'
import { createBus } from './peripheral.js'

export default definePlugin({
  name: '@claw/linux-i2c',
  apiVersion: 1,
  offers: ['i2c'],
  check: () => checkLinux({ 'i2c-bus': () => import('i2c-bus') }),
  boards: [
    defineBoard<Settings>({
      type: 'linux-i2c',
      settings,
      discover: async () => discoverBuses('/'),
      foundAs,
      claims: async ({ bus }) => [busPath('/', bus)],
      create: ({ name, settings }) => createBus(name, settings.bus),
    }),
  ],
})
