import { definePlugin } from '@claw/core'
import { board } from './board.js'
import { capability } from './capability.js'
import { readTool, setTool } from './tools.js'

export default definePlugin({
  name: 'claw-plugin-my-board',
  apiVersion: 1,
  capabilities: [capability],
  tools: [readTool, setTool],
  boards: [board],
})
