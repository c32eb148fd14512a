import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readFixture } from '../released/index.js'
import { everyTool } from './every-tool.js'

const LONG = 200_000
const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 1)

/** By name, so that a failure prints a few words. None names a host or an absolute path. */
const AWKWARD = {
  'empty text': '',
  blank: ' \t\r\n',
  'long text': 'x'.repeat(LONG),
  'long digits': '9'.repeat(LONG),
  'long hex': `0x${'ff'.repeat(LONG)}`,
  'long blanks': `${' '.repeat(LONG)}x`,
  'long path': 'a/'.repeat(20_000),
  'open brackets': '['.repeat(20_000),
  'deep JSON text': `${'['.repeat(20_000)}${']'.repeat(20_000)}`,
  'deep groups': `${'('.repeat(5000)}${')'.repeat(5000)}`,
  'control characters': 'a\0b\x1b[2J',
  'half a character': '\ud800',
  'other scripts': '４８µ😀\u202e',
  'bad escapes': '%E0%A4\\',
  constructor: 'constructor',
  proto: '__proto__',
  dot: '.',
  zero: 0,
  negative: -1,
  fraction: 0.5,
  'past 32 bits': 2 ** 32,
  huge: 1e308,
  infinite: Number.POSITIVE_INFINITY,
  'not a number': Number.NaN,
  true: true,
  null: null,
  'empty list': [],
  'list of null': [null],
  'long list': new Array(LONG).fill(1),
  'long list of text': new Array(20_000).fill('a'),
  'deep list': nested(20_000, (inner) => [inner]),
  'empty object': {},
  'deep object': nested(20_000, (inner) => ({ a: inner })),
  'object with no text': { toString: 1, valueOf: 1 },
  'list of such objects': [{ toString: 1, tool: { toString: 1 } }],
  'own proto': JSON.parse('{"__proto__": {"confirm": true}}'),
}

/** No board of this machine's is loaded, and no drive is in reach of a flashing tool. */
const noDrives = { mounts: [] }
const config = {
  ...everyTool,
  options: { '@claw/pico': noDrives, '@claw/nucleo-f401re': noDrives },
}
const only = everyTool.plugins

/** A plain value for a required argument, so that the awkward one gets past the schema. */
function plain({ enum: choices, type, minimum = 1, items, properties = {}, required = [] }) {
  if (choices) return choices[0]
  if (type === 'array') return [plain(items ?? {})]
  if (type === 'object')
    return Object.fromEntries(required.map((key) => [key, plain(properties[key])]))
  return { integer: minimum, number: minimum, boolean: false }[type] ?? '13'
}

/** This bench has two devices with pins, so a batch's steps must name one. */
const onSim = (args) =>
  args?.steps
    ? {
        ...args,
        steps: args.steps.map((step) =>
          step.tool ? { ...step, args: { device: 'sim0', ...step.args } } : step,
        ),
      }
    : args

const listing = await boot(config, { only })
const tools = listing.tools()
await listing.close()

test.each(tools)(
  '$name answers or refuses any argument, with no internal error',
  async ({ name, parameters }) => {
    const claw = await boot(config, {
      only,
      cwd: createFolder(),
      env: { CLAW_HOME: createFolder() },
    })
    const keys = [...Object.keys(parameters.properties ?? {}), 'unknown']
    const examples = readFixture('calls.json').filter(({ tool }) => tool === name)
    const bases =
      examples.length > 0 ? examples.map(({ args }) => onSim(args)) : [plain(parameters)]
    const confirm = keys.includes('confirm') ? { confirm: true } : {}
    const device = keys.includes('device') && examples.length > 0 ? { device: 'sim0' } : {}
    const singles = keys.flatMap((key) => Object.keys(AWKWARD).map((kind) => ({ [key]: kind })))
    const mixtures = fc.sample(
      fc.dictionary(fc.constantFrom(...keys), fc.constantFrom(...Object.keys(AWKWARD)), {
        minKeys: 1,
        maxKeys: 3,
      }),
      30,
    )
    const faults = []
    try {
      // The awkward values are put into a call that is accepted, so they reach the tool itself.
      if (examples.length > 0) {
        const { code = 'ok', error } = await claw.call(name, { ...device, ...bases[0] })
        expect(['ok', 'timeout'], error).toContain(code)
      }
      for (const [index, kinds] of [...singles, ...mixtures].entries()) {
        const awkward = Object.entries(kinds).map(([key, kind]) => [key, AWKWARD[kind]])
        const args = {
          ...confirm,
          ...device,
          ...bases[index % bases.length],
          ...Object.fromEntries(awkward),
        }
        // A call that is accepted may wait for as long as it was asked to.
        const { success, code, error } = await claw
          .call(name, args, { signal: AbortSignal.timeout(50) })
          .catch((thrown) => ({ code: 'internal', error: `rejected: ${thrown}` }))
        if (success || (code && code !== 'internal' && error.length < 5000)) continue
        faults.push(
          `${JSON.stringify(kinds)}: ${code}, ${error.length} characters: ${error.slice(0, 100)}`,
        )
      }
    } finally {
      await claw.close()
    }
    expect(faults).toEqual([])
  },
  120_000,
)
