import { defineBoard, type Plugin } from '@claw/core'
import datasheet from '@claw/datasheet'
import { discover } from './discovery.js'
import { createAardvark } from './peripheral.js'
import { formatSerial, type Options, options, settings } from './settings.js'

const plugin: Plugin<Options> = {
  name: '@claw/aardvark',
  apiVersion: 1,
  options,
  uses: [datasheet],
  boards: [
    defineBoard({
      type: 'aardvark',
      alias: 'aardvark',
      settings,
      defaultsToFirst: true,
      discover,
      foundAs(name = 'aardvark0') {
        const number = /^aardvark(\d+)$/.exec(name)?.[1]
        return number
          ? { id: name, name, settings: { serial_number: formatSerial(number) } }
          : undefined
      },
      claims: async ({ serial_number }) => [serial_number],
      create: createAardvark,
    }),
  ],
}

export default plugin
