// Usage: npm run bench [NAME...]. Prints the figures of docs/performance.md.
import { cpus } from 'node:os'
import { fleet, fleetFiles } from './measures/fleet.js'
import { devices, dump } from './measures/growth.js'
import { mcp, resident } from './measures/mcp.js'
import { page, pageConsole, pageEvents } from './measures/page.js'
import { reflash } from './measures/reflash.js'
import { i2c, spi } from './measures/rig.js'
import { safety } from './measures/safety.js'
import { capture, echo, pattern } from './measures/serial.js'
import { startup } from './measures/startup.js'
import { tokens } from './measures/tokens.js'
import { watch } from './measures/watch.js'

const MEASURES = {
  echo,
  mcp,
  startup,
  resident,
  i2c,
  spi,
  tokens,
  capture,
  pattern,
  dump,
  reflash,
  devices,
  safety,
  page,
  'page-events': pageEvents,
  'page-console': pageConsole,
  fleet,
  'fleet-files': fleetFiles,
  watch,
}

const wanted = process.argv.slice(2)
const unknown = wanted.find((name) => !Object.hasOwn(MEASURES, name))
if (unknown) {
  console.error(`There is no measure "${unknown}". Choose from: ${Object.keys(MEASURES).join(' ')}`)
  process.exit(2)
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n`)
console.log('| Measure | claw | Baseline | Ratio | Target | Met |')
console.log('| --- | --- | --- | --- | --- | --- |')
for (const [name, measure] of Object.entries(MEASURES)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue
  for (const { holds, ...row } of await measure()) {
    console.log(`| ${Object.values(row).join(' | ')} | ${holds ? 'yes' : '**no**'} |`)
  }
}
