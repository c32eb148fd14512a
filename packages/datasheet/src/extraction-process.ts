// A child process's program. A small PDF can inflate to gigabytes outside the JavaScript heap, where
// no worker's limit applies. So the worker runs here, and this thread watches the memory.
import { Worker } from 'node:worker_threads'
import type { Message } from './extraction-worker.js'

const HEAP_MIB = 512
const MEMORY_MIB = 768
const CHECK_MS = 20

const worker = new Worker(new URL('./extraction-worker.js', import.meta.url), {
  workerData: process.argv[2],
  resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
})

const post = (message: Message) => process.send?.(message)
const giveUp = () => post({ tooLarge: true })

worker.on('message', post).on('error', ({ code, name, message }: NodeJS.ErrnoException) => {
  if (code === 'ERR_WORKER_OUT_OF_MEMORY') giveUp()
  else post({ failure: { name, message } })
})

setInterval(() => {
  if (process.memoryUsage.rss() <= MEMORY_MIB * 2 ** 20) return
  giveUp()
  void worker.terminate()
}, CHECK_MS)

// claw ends this process when it has its answer. This is for when claw has itself been ended.
process.on('disconnect', () => process.exit())
