import { defineBoard, definePlugin } from '@claw/core'
import { checkLinux } from '@claw/posix'
import { discoverNodes, foundAs, nodePath, type Settings, settings } from './discovery.js'
import { createNode } from './peripheral.js'

export default definePlugin({
  name: '@claw/linux-spi',
  apiVersion: 1,
  offers: ['spi'],
  check: () => checkLinux({ 'spi-device': () => import('spi-device') }),
  boards: [
    defineBoard<Settings>({
      type: 'linux-spi',
      settings,
      discover: async () => discoverNodes('/'),
      foundAs,
      claims: async (settings) => [nodePath('/', settings)],
      create: ({ name, settings }) => createNode(name, settings),
    }),
  ],
})
