const INTERVAL_MS = 100

type Report = (done: number, total?: number) => void

/** MCP's progress must rise, and a dump of many small pages must not flood the client. */
export function throttleProgress(report: Report): Report {
  let highest = -1
  let dueAt = 0
  return (done, total) => {
    if (done <= highest || (done !== total && performance.now() < dueAt)) return
    highest = done
    dueAt = performance.now() + INTERVAL_MS
    report(done, total)
  }
}
