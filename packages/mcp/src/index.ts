// Importing this package is cheap: each function loads what it needs when it is first called.
export { type HttpOptions, serveHttp } from './http.js'
export { join, joinEach } from './join.js'
export type { JoinEachOptions, JoinOptions } from './join-options.js'
export type { StreamPeer } from './remote/session.js'
export type { ResultForm } from './results.js'
export { serveSocket } from './socket.js'
export { serveStdio } from './stdio.js'
export { joinStream, serveStream } from './stream.js'
