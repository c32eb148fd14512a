import { basename } from 'node:path'
import { defineBoard } from '@claw/core'
import { anchorPort, claimPort, listPorts } from './discovery.js'
import { aliasesOf, createSerialPeripheral, type Host } from './peripheral.js'
import { settings } from './settings.js'

export const createSerialBoard = (host: Host) =>
  defineBoard({
    type: 'serial',
    generic: true,
    settings,
    discover: async () =>
      (await listPorts(host.root)).map(({ path, stablePath }) => ({
        id: stablePath ?? path,
        name: basename(path),
        aliases: aliasesOf(path, stablePath),
        settings: { port: stablePath ?? path },
      })),
    foundAs: (port = '') =>
      /^(\/dev\/)?(tty|cu\.|COM\d)/.test(port)
        ? { id: port, name: basename(port), aliases: [port], settings: { port } }
        : undefined,
    claims: (address, context) => claimPort(anchorPort(address, context), host.root),
    create: ({ name, settings }, context) =>
      createSerialPeripheral({ name, settings: anchorPort(settings, context) }, context, host),
  })
