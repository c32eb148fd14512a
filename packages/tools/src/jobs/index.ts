import type { Plugin } from '@claw/core'
import { LockTable } from '../locks/lock-table.js'
import { createLockTools } from '../locks/tools.js'
import { createWatchTool } from '../watches/tool.js'
import { startInBackground } from './background.js'
import { JobTable } from './job-table.js'
import { createJobTools } from './tools.js'

/** Background calls, watches and locks. A watch is a job, and a job ends with its lock. */
export const jobsPlugin: Plugin = {
  name: 'jobs',
  apiVersion: 1,
  async start(host) {
    const jobs = new JobTable(host)
    const locks = new LockTable(host)
    for (const tool of createJobTools(jobs)) host.addTool(tool)
    host.addTool(createWatchTool(host, jobs))
    for (const tool of createLockTools(host, locks, jobs)) host.addTool(tool)
    host.onBackground((call, context) => startInBackground(host, jobs, call, context))
    host.report(() => ({ jobs: jobs.running.map((job) => job.summary()) }))
    return () => {
      locks.close()
      return jobs.close()
    }
  },
}
