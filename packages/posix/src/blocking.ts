import pLimit from 'p-limit'

/** Node's pool has four threads, and files and serial ports need the other two. */
const limit = pLimit(2)

/** Runs a native call that blocks a pool thread, with at most two such calls in the process. */
export const runBlocking = <T>(call: () => Promise<T>): Promise<T> => limit(call)
