export { serveUi, type UiOptions, type UiServer } from './server.js'
