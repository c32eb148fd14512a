import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { connectAgent, startServer } from './mcp-process.js'

const CONFIG = 'plugins = ["@claw/sim", "@claw/chips", "@claw/datasheet"]'

/** The annotations that are true. */
const EXPECTED = {
  i2c_scan: ['readOnlyHint'],
  gpio_read: ['readOnlyHint'],
  i2c_read: [],
  sensor_read: [],
  memory_read: [],
  device_stop: [],
  datasheet: ['openWorldHint'],
  i2c_write: ['destructiveHint'],
  memory_write: ['destructiveHint'],
  spi_transfer: ['destructiveHint'],
  batch: ['destructiveHint'],
}

test.each(['alone', 'joined'])('`claw mcp`, %s, says what each tool can do', async (how) => {
  const place = { cwd: createFolder({ 'claw.toml': CONFIG }) }
  if (how === 'joined') await startServer('', place)
  const { tools } = await (await connectAgent([], place)).listTools()

  for (const [name, expected] of Object.entries(EXPECTED)) {
    expect(tools.find((tool) => tool.name === name).annotations, name).toEqual({
      readOnlyHint: expected.includes('readOnlyHint'),
      destructiveHint: expected.includes('destructiveHint'),
      openWorldHint: expected.includes('openWorldHint'),
    })
  }
})
