// Usage: npm run bench [NAME...]. Prints the figures of docs/performance.md.
import { fleet, fleetFiles } from './measures/fleet.js'
import { devices, dump } from './measures/growth.js'
import { jobs } from './measures/jobs.js'
import { mcp, resident } from './measures/mcp.js'
import { page, pageConsole, pageEvents } from './measures/page.js'
import { reflash } from './measures/reflash.js'
import { i2c, spi } from './measures/rig.js'
import { safety } from './measures/safety.js'
import { capture, echo, pattern } from './measures/serial.js'
import { soak } from './measures/soak.js'
import { startup } from './measures/startup.js'
import { tokens } from './measures/tokens.js'
import { watch } from './measures/watch.js'
import { report } from './report.js'

const MEASURES = {
  echo,
  mcp,
  startup,
  resident,
  i2c,
  spi,
  tokens,
  jobs,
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

await report(MEASURES, { soak })
