// Importing this package is cheap: each function loads the MCP SDK when it first needs it.
export { type HttpOptions, serveHttp } from './http.js'
export { join } from './join.js'
export type { ResultForm } from './results.js'
export { serveSocket } from './socket.js'
export { serveStdio } from './stdio.js'
