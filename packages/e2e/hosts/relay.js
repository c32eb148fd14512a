#!/usr/bin/env node
// Stands in for Node in a host's config, as `ssh pi node` would: pi.test.ts takes the arguments
// from the socket beside this script, runs them in the rig, and relays the standard streams.
import { connect } from 'node:net'

const socket = connect(`${process.argv[1]}.sock`)
const { CLAW_HOME } = process.env
socket.write(`${JSON.stringify({ args: process.argv.slice(2), env: { CLAW_HOME } })}\n`)
// One byte acknowledges that line. All that follows is MCP.
socket.once('data', (first) => {
  process.stdout.write(first.subarray(1))
  process.stdin.pipe(socket).pipe(process.stdout)
})
