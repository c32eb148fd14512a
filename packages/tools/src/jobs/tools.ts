import { arg, defineTool, type Tool } from '@claw/core'
import { ok } from '../result.js'
import { waitAtMost } from '../wait.js'
import type { JobTable } from './job-table.js'

const PROGRESS_EVERY_MS = 500

export const createJobTools = (jobs: JobTable): Tool[] => [
  defineTool({
    name: 'job_status',
    description: "Show a job's progress or result. With no job, list them all.",
    parameters: arg.object({
      job: arg.string().optional().orEmpty(),
      wait_ms: arg.milliseconds().describe('Wait for it to end').default(0),
    }),
    effect: 'read',
    device: false,
    async execute(args, { signal, progress }) {
      if (args.job === undefined) {
        const lines = jobs.all.map((job) => job.headline())
        return ok(lines.join('\n') || 'No jobs.', { jobs: jobs.all.map((job) => job.summary()) })
      }
      const job = jobs.find(args.job)
      if (job.running && args.wait_ms > 0) {
        const relay = () => job.progress && progress(job.progress.done, job.progress.total)
        const timer = setInterval(relay, PROGRESS_EVERY_MS)
        await waitAtMost(args.wait_ms, signal, job.ended)
        clearInterval(timer)
        signal.throwIfAborted()
      }
      return job.status()
    },
  }),

  defineTool({
    name: 'job_cancel',
    description: 'End a job or a watch. Outputs stay as they are.',
    parameters: arg.object({ job: arg.string() }),
    effect: 'read',
    hints: { destructive: false },
    device: false,
    async execute(args, { signal }) {
      const job = jobs.find(args.job)
      await job.cancel('the job was cancelled.', signal)
      return job.status()
    },
  }),
]
