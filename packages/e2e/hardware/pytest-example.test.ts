import { expect, test } from 'vitest'
import { copyExample, runLine } from '../test/project.js'
import { serveTwin } from '../test/served-twin.js'

/** Debian's, which the rig's setup installs. */
const PYTEST = '/usr/bin/python3 -m pytest'

test('the pytest example passes on a twin', async () => {
  const { status, output } = await runLine(PYTEST, copyExample('pytest-client'))
  expect(status, output).toBe(0)
  expect(output).toContain('3 passed')
})

test('under claw lock, it uses the locked bench', async () => {
  const cwd = copyExample('pytest-client')
  const env = await serveTwin(copyExample('pytest-client'))
  // With no config here, a twin would have no heater.
  const line = `rm claw.toml && claw lock --wait 10m -- ${PYTEST}`
  const { status, output } = await runLine(line, cwd, env)
  expect(status, output).toBe(0)
  expect(output).toContain('3 passed')
})
