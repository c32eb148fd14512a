import { fork } from 'node:child_process'
import { once } from 'node:events'
import { cpus } from 'node:os'
import type { Row } from './row.js'

type Measures = Record<string, () => Promise<Row[]>>

/** A measure that is still running after this long has hung. */
const DEADLINE_MS = 30 * 60_000

const printLine = (cells: string[]) => console.log(`| ${cells.join(' | ')} |`.replace(/ {2}/g, ' '))

/** In a process of its own, so that a crash, a hang or a leftover timer spoils no other measure. */
async function runApart(name: string): Promise<Row[] | undefined> {
  const child = fork(String(process.argv[1]), [name], {
    stdio: ['ignore', 2, 2, 'ipc'],
    timeout: DEADLINE_MS,
  })
  let rows: Row[] | undefined
  child.once('message', (sent: Row[]) => {
    rows = sent
  })
  await once(child, 'close')
  return rows
}

async function answerParent(measure: Measures[string]): Promise<void> {
  // A signal would skip the exit handlers, which end the measure's servers and remove its files.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1))
  process.send?.(await measure(), () => process.exit())
}

/** Prints the table of the measures that the command line names, or else of all the usual ones. */
export async function report(usual: Measures, onlyByName: Measures): Promise<void> {
  const all = new Map(Object.entries({ ...usual, ...onlyByName }))
  const named = process.argv.slice(2)
  const unknown = named.find((name) => !all.has(name))
  if (unknown) {
    console.error(`There is no measure "${unknown}". Choose from: ${[...all.keys()].join(' ')}`)
    process.exit(2)
  }
  const assigned = process.send && all.get(String(named[0]))
  if (assigned) return answerParent(assigned)

  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n`)
  const heads = ['Name', 'Measure', 'claw', 'Baseline', 'Ratio', 'Target', 'Met']
  printLine(heads)
  printLine(heads.map(() => '---'))
  const durations: string[] = []
  for (const name of named.length > 0 ? named : Object.keys(usual)) {
    const startMs = performance.now()
    const rows = await runApart(name)
    durations.push(`${name} ${Math.round((performance.now() - startMs) / 1000)}`)
    for (const { measure, claw, baseline, ratio, reach, holds } of rows ?? []) {
      printLine([`\`${name}\``, measure, claw, baseline, ratio, reach, holds ? 'yes' : '**no**'])
    }
    if (rows) continue
    printLine([`\`${name}\``, 'It failed. The error is above', '', '', '', '', '**no**'])
    process.exitCode = 1
  }
  console.log(`\nSeconds taken: ${durations.join(', ')}. In all, ${Math.round(process.uptime())}.`)
}
