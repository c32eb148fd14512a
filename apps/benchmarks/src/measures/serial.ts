import { createHash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Cost, createPlace, runProgram } from '../place.js'
import { compare, pick, type Row } from '../row.js'
import { interleave, type Pair } from '../samples.js'
import { growth } from './growth.js'

const LAST_LINE = 'panic: done\n'

/** A log of numbered lines, as a chatty target prints. Returns the arguments that name it. */
function writeLog(megabytes: number): [file: string, sha256: string] {
  const log = Buffer.alloc(megabytes * 1e6, '\n')
  for (let at = 0; at < log.length - 100; ) {
    at += log.write(`[${at}] sensor: temperature 21.5 C, supply 3.30 V, link up\r\n`, at)
  }
  log.write(LAST_LINE, log.length - LAST_LINE.length)
  const file = join(createPlace().cwd, 'log')
  writeFileSync(file, log)
  return [file, createHash('sha256').update(log).digest('hex')]
}

function capturing(way: string, log: string[]) {
  return () => runProgram<Cost>('serial-capture', way, ...log)
}

export async function echo(): Promise<Row[]> {
  const times = await runProgram<Pair<number[]>>('serial-echo')
  const micros = pick(times, (ms) => ms * 1000)
  return [compare('A serial write and reply, over a pty', micros, 'µs', { atMost: 1 })]
}

export async function capture(): Promise<Row[]> {
  const [large, small] = [writeLog(50), writeLog(5)]
  async function rate(title: string, way: string, atLeast: number) {
    const sides = { claw: capturing(way, large), baseline: capturing('bare', large) }
    const rates = pick(await interleave(sides, { rounds: 9 }), ({ ms }) => 50_000 / ms)
    return compare(`Capturing 50 MB from a pty, ${title}`, rates, 'MB/s', { atLeast })
  }
  const [more, less] = [capturing('pages', large), capturing('pages', small)]
  return [
    await rate('to a file', 'file', 0.9),
    await rate('by calls', 'pages', 0.8),
    ...(await growth('A capture of 50 MB against 5', 10, more, less)),
  ]
}

export function pattern(): Promise<Row[]> {
  const [large, small] = [capturing('pattern', writeLog(10)), capturing('pattern', writeLog(1))]
  return growth('A pattern wait over 10 MB against 1', 10, large, small)
}
