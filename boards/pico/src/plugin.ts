import { arg, defineBoard, definePlugin } from '@claw/core'
import { createLinePeripheral, discoverUsb, foundAsNumbered } from '@claw/line-protocol'
import { anchorPort, claimPort } from '@claw/serial'
import { createFlashTool } from './flash.js'
import { describeBoard, settings, USB_IDS } from './model.js'

/** On Linux, `root` is the folder that holds sys and dev. */
export const createPicoPlugin = (root: string) =>
  definePlugin({
    name: '@claw/pico',
    apiVersion: 1,
    options: arg.object({ mounts: arg.list(arg.string()).optional() }),
    offers: ['gpio'],
    tools: [createFlashTool(root)],
    boards: [
      defineBoard({
        type: 'pico',
        alias: 'pico',
        settings,
        discover: () => discoverUsb(USB_IDS, root),
        foundAs: (name) => foundAsNumbered('pico', name),
        claims: (address, context) => claimPort(anchorPort(address, context), root),
        create: (found, context) =>
          createLinePeripheral(found, context, describeBoard(found.settings), root),
      }),
    ],
  })
