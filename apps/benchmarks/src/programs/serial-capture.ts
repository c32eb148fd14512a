// Usage: serial-capture WAY FILE SHA256. Prints the cost of taking a file's bytes from a pty.
import { equal } from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { printCost, succeeded } from '../place.js'
import { openBare, openClaw } from '../pty.js'
import { timeMs } from '../samples.js'

const [way = '', file = '', sha256] = process.argv.slice(2)
const { size } = statSync(file)
const farEnd = `SYSTEM:read line; cat ${file}; read line`
const hash = createHash('sha256')
const GO = { text: '\n', confirm: true } as const

async function bare() {
  const port = await openBare(farEnd)
  let count = 0
  const all = new Promise<void>((resolve) => {
    port.on('data', (chunk: Buffer) => {
      hash.update(chunk)
      count += chunk.length
      if (count === size) resolve()
    })
  })
  printCost(await timeMs(() => port.write('\n') && all))
  equal(hash.digest('hex'), sha256)
  port.close()
}

async function pages() {
  const claw = await openClaw(farEnd)
  const capture = async () => {
    succeeded(await claw.call('serial_write', GO))
    for (let cursor = 0; cursor < size; ) {
      const page = succeeded(await claw.call('serial_read', { idle_ms: 2 }))
      equal(page.lost, 0)
      hash.update(page.text ?? '')
      cursor = page.cursor
    }
  }
  printCost(await timeMs(capture))
  equal(hash.digest('hex'), sha256)
  await claw.close()
}

async function toFile() {
  const claw = await openClaw(farEnd)
  const args = { ...GO, file: 'capture.log', len: size, timeout_ms: 600_000 }
  let saved = ''
  const capture = async () => {
    const reply = succeeded(await claw.call('serial_write', args))
    equal(reply.lost, 0)
    saved = String(reply.file)
  }
  printCost(await timeMs(capture))
  equal(hash.update(readFileSync(saved)).digest('hex'), sha256)
  await claw.close()
}

async function pattern() {
  const claw = await openClaw(farEnd)
  const wait = async () => {
    const args = { ...GO, until_regex: 'panic: \\w+\\n', timeout_ms: 600_000 }
    const { cursor, lost } = succeeded(await claw.call('serial_write', args))
    equal(lost, 0)
    equal(cursor, size)
  }
  printCost(await timeMs(wait))
  await claw.close()
}

const ways: Record<string, () => Promise<void>> = { bare, pages, file: toFile, pattern }
await ways[way]?.()
