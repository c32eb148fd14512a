import { arg, ClawError, defineTool, type Grant, type Host, type Tool } from '@claw/core'
import { findDeviceNames } from '../device-name.js'
import { LONGEST_MS, longMilliseconds } from '../duration.js'
import type { JobTable } from '../jobs/job-table.js'
import { checkThreshold, describeMissing, thresholdFields, toNumber } from '../threshold.js'
import { CsvLog } from './csv-log.js'
import { type Sample, takeSample } from './sample.js'
import { Watch } from './watch.js'

const MAX_CALLS = 32

const call = arg.object({
  tool: arg.string(),
  args: arg.record().default({}),
  name: arg.string().describe('Prefixes its values: NAME.volts').optional().orEmpty(),
})

const parameters = arg.object({
  calls: arg
    .list(call, { max: MAX_CALLS })
    .map((calls, refuse) => (calls.length > 0 ? calls : refuse('there is no call.'))),
  every_ms: longMilliseconds(),
  for_ms: longMilliseconds(1).describe('Default: 7 days').default(LONGEST_MS),
  file: arg.string().describe('A CSV file').optional().orEmpty(),
  overwrite: arg.boolean().optional(),
  until: arg.object(thresholdFields).map(checkThreshold).optional(),
  stop: arg
    .list(arg.string())
    .describe('Devices to stop when until is met or readings fail')
    .default([]),
})

/** Otherwise each sample could start a job, or take a lock. */
function checkReadsDevices({ calls }: Grant): void {
  const other = calls.find(({ steps }) => steps.some(({ device }) => device === undefined))
  if (other) throw new ClawError('invalid_argument', `calls: ${other.tool} does not read a device.`)
}

/** A watch that could never work fails in the call that starts it, not hours later. */
function checkFirst({ values, error }: Sample, awaited?: string): void {
  if (error) throw error
  if (Object.keys(values).length === 0) {
    throw new ClawError('invalid_argument', 'calls: their results have no values to watch.')
  }
  if (awaited !== undefined && toNumber(values[awaited]) === undefined) {
    throw new ClawError('invalid_argument', `until: ${describeMissing(awaited, values)}`)
  }
}

export const createWatchTool = (host: Host, jobs: JobTable): Tool =>
  defineTool({
    name: 'watch_start',
    description:
      'Repeat reads at a steady rate, as a job. job_status shows the min, max, mean and last of ' +
      'each value.',
    parameters,
    effect: 'read',
    hints: { destructive: false, savesFiles: true },
    device: false,
    async execute({ calls, every_ms: everyMs, for_ms: forMs, until, file, ...args }, context) {
      const stop = await findDeviceNames(host, args.stop)
      const note = `every ${everyMs} ms, in the background`
      const grant = await jobs.authorize(context, calls, { readsOnly: true, note })
      const names = calls.map(({ name }) => name)
      const sample = (signal: AbortSignal) => takeSample(grant, names, signal)
      let log: CsvLog | undefined
      try {
        checkReadsDevices(grant)
        const first = await sample(context.signal)
        checkFirst(first, until?.value)
        if (file !== undefined) {
          if (!context.files.open) {
            throw new ClawError(
              'unsupported',
              'file: a watch cannot write to a file on a remote caller. Leave out file, or start the watch on the bench.',
            )
          }
          const opened = await context.files.open(file, { overwrite: args.overwrite })
          log = new CsvLog(opened, Object.keys(first.values))
        }
        context.signal.throwIfAborted()
        const watch = new Watch(host, { everyMs, forMs, until, stop, log, first, sample })
        return jobs.start(
          {
            tool: 'watch_start',
            grant,
            run: (job) => watch.run(job),
            describe: () => watch.describe(),
          },
          log && { file: log.path },
        )
      } catch (error) {
        grant.end()
        await log?.close()
        throw error
      }
    },
  })
