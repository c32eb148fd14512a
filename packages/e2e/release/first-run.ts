import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, createPty, startChatEndpoint } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { publicPackages } from '../../../scripts/public-packages.js'
import type { Shell } from './shell.js'

export const FOUND = 'Found: 0x48, 0x50, 0x68, 0x76'

/** As `i2cdetect` draws those addresses. */
const GRID = `     0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f
00:                         -- -- -- -- -- -- -- --
10: -- -- -- -- -- -- -- -- -- -- -- -- -- -- -- --
20: -- -- -- -- -- -- -- -- -- -- -- -- -- -- -- --
30: -- -- -- -- -- -- -- -- -- -- -- -- -- -- -- --
40: -- -- -- -- -- -- -- -- 48 -- -- -- -- -- -- --
50: 50 -- -- -- -- -- -- -- -- -- -- -- -- -- -- --
60: -- -- -- -- -- -- -- -- 68 -- -- -- -- -- -- --
70: -- -- -- -- -- -- 76 --`

/** The CLI and the packages that it cannot do without. */
export const CLI_TARBALLS =
  '"$REPOSITORY"/release/claw-{cli,core,runtime,tools,mcp,posix,sim,chips}-*.tgz'

/** What every way to install must give a new user. */
export function testFirstRun({ folder, sh }: Shell): void {
  test('it scans the simulator', async () => {
    expect(await sh('claw i2c scan --sim')).toContain(FOUND)
  })

  test('it holds a conversation over a pty', async () => {
    const modem = createPty()
    onTestFinished(modem.close)
    modem.onData(() => String(modem.received()) === 'AT\r' && modem.write('\r\nOK\r\n'))
    const config = `[[peripherals.devices]]\nboard_type = "serial"\nport = "${modem.path}"\n`
    writeFileSync(join(folder, 'claw.toml'), config)
    const line = 'claw serial write AT --newline cr --until OK --timeout-ms 60000 --yes --json'
    expect(JSON.parse(await sh(line)).data).toMatchObject({ written: 3, matched: 'OK' })
  })

  test("it answers a tool call from the MCP inspector's CLI", async () => {
    const line = 'mcp-inspector --cli claw mcp --sim -- --method tools/call --tool-name i2c_scan'
    expect(JSON.parse(await sh(line)).content).toEqual([{ type: 'text', text: FOUND }])
  })
}

/** With no device allowed, the plugins are imported and checked, and look at no hardware. */
export async function expectEveryPlugin({ folder, sh }: Shell): Promise<void> {
  const names = publicPackages
    .filter(({ manifest }) => manifest.keywords.includes('claw-plugin'))
    .map(({ manifest }) => manifest.name)
  const config = `plugins = ${JSON.stringify(names)}\n[peripherals]\nenable = false\n`
  writeFileSync(join(folder, 'all.toml'), config)
  const { plugins } = JSON.parse(await sh('claw plugins --config all.toml --json')).data
  expect(plugins).toMatchObject(names.map((name) => ({ name, status: 'loaded' })))
}

/** `claw ask` has a scripted model scan the simulator. */
export async function expectAnswer({ sh }: Shell): Promise<void> {
  const model = await startChatEndpoint([{ calls: [['i2c_scan']] }, { text: 'Four chips.' }])
  onTestFinished(model.close)
  const line = `CLAW_API_KEY= claw ask scan --sim --base-url ${model.baseUrl} --model scripted`
  expect(await sh(line)).toBe('Four chips.')
  expect(model.toolReplies()).toEqual([FOUND])
}

/** `claw ui` serves its page. */
export async function expectPage({ sh }: Shell): Promise<void> {
  const page = await sh(`
    claw ui --sim --no-open --port 0 > ui.txt & trap "kill $!" EXIT
    until url=$(grep -o 'http://[^#]*' ui.txt); do kill -0 $!; sleep 0.1; done
    node -e 'fetch(process.argv[1]).then((reply) => reply.text()).then(console.log)' "$url"`)
  expect(page).toMatch(/<script type="module"[^>]* src="\.\/assets\//)
}

const FILE_PLUGIN = `
import { arg, defineTool } from '@claw/core'
const execute = async ({ n }) => ({ success: true, output: String(2 * n), data: {} })
const parameters = arg.object({ n: arg.integer() })
const double = defineTool({ name: 'double', description: 'Doubles.', parameters, effect: 'read', device: false, execute })
export default { name: 'double', apiVersion: 1, tools: [double] }
`

/** The plugin is in a folder of its own, with no node_modules above it. */
export async function expectFilePlugin({ sh }: Shell): Promise<void> {
  const config = 'plugins = ["./double.mjs", "@claw/sim", "@claw/chips"]'
  const folder = createFolder({ 'double.mjs': FILE_PLUGIN, 'claw.toml': config })
  expect(await sh(`cd ${folder}; claw double --n 21; claw i2c scan`)).toBe(`42\n${GRID}\n${FOUND}`)
}
