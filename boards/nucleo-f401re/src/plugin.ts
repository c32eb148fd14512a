import { arg, defineBoard, definePlugin } from '@claw/core'
import { createLinePeripheral, foundAsNumbered } from '@claw/line-protocol'
import { anchorPort, claimPort } from '@claw/serial'
import { createFlashTool } from './flash.js'
import { BOARD_TYPE, describeBoard, settings } from './model.js'
import { discoverNucleos } from './st-link.js'

/** On Linux, `root` is the folder that holds sys, dev and proc. */
export const createNucleoPlugin = (root: string) =>
  definePlugin({
    name: '@claw/nucleo-f401re',
    apiVersion: 1,
    options: arg.object({ mounts: arg.list(arg.string()).optional() }),
    offers: ['gpio'],
    tools: [createFlashTool(root)],
    boards: [
      defineBoard({
        type: BOARD_TYPE,
        alias: 'nucleo',
        settings,
        discover: () => discoverNucleos(root),
        foundAs: (name) => foundAsNumbered('nucleo', name),
        claims: (address, context) => claimPort(anchorPort(address, context), root),
        create: (found, context) =>
          createLinePeripheral(found, context, describeBoard(found.settings), root),
      }),
    ],
  })
