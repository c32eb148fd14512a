// fake-meter.mjs
import { once } from 'node:events'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'

export const volts = { A0: 1.65, A1: 3.3 }

function answer(line) {
  const [word, value] = line.split(' ')
  if (word === 'READ') return volts[value]?.toFixed(3) ?? 'ERROR'
  return word === 'AVERAGE' ? 'OK' : 'ERROR'
}

export const server = createServer((socket) => {
  createInterface(socket)
    .on('line', (line) => socket.write(`${answer(line)}\n`))
    .on('error', () => socket.destroy())
})
await once(server.listen(Number(process.argv[2] ?? 0), '127.0.0.1'), 'listening')

export const port = `tcp://127.0.0.1:${server.address().port}`
console.log(`The fake voltmeter is at ${port}`)
