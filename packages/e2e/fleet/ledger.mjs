// A board that notes each write in the file `ledger`, so that a test sees what really happened.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'

function create({ name, settings }) {
  const note = (text) => appendFileSync(join(settings.folder, 'ledger'), `${text}\n`)
  const mark = {
    name: 'mark',
    description: 'Write a mark in the ledger.',
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    effect: 'write',
    async execute({ text }) {
      note(text)
      return { success: true, output: 'Marked.' }
    },
  }
  async function send({ name, params }) {
    if (name !== 'gpio.write') return { values: params.pins.map(() => 0) }
    for (const { pin, state } of params.pins) note(`${pin} ${state}`)
    return {}
  }
  return {
    name,
    boardType: 'ledger',
    capabilities: { gpio: { pins: [{ name: 'K1' }, { name: 'K2' }], volatile: true } },
    transport: { send },
    connect: async () => {},
    disconnect: async () => {},
    healthCheck: async () => true,
    tools: () => [mark],
  }
}

const settings = { type: 'object', properties: { folder: { type: 'string' } } }

export default { name: 'ledger', apiVersion: 1, boards: [{ type: 'ledger', settings, create }] }
