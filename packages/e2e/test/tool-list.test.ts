import { boot } from '@claw/runtime'
import { describe, expect, test } from 'vitest'
import { hasCompiler } from '../../../boards/aardvark/test/mock-aardvark.js'
import { everyTool } from './every-tool.js'
import { hasExample, runExample } from './tool-examples.js'
import { renderToolsPage } from './tools-page.js'

const claw = await boot(everyTool)
const tools = claw.tools()
await claw.close()

const KEYWORDS = ['type', 'description', 'default', 'enum', 'minimum', 'maximum']
const MEMBERS = {
  object: ['properties', 'required', 'additionalProperties'],
  array: ['items', 'minItems', 'maxItems'],
  string: ['maxLength'],
  integer: [],
  number: [],
  boolean: [],
}

/** What some model provider refuses: unions, tuples, numeric enums, `exclusiveMinimum` and the like. */
function* faults(schema, path) {
  const members = typeof schema.type === 'string' && MEMBERS[schema.type]
  if (!members) return yield `${path} needs one plain type`
  for (const key of Object.keys(schema)) {
    if (![...KEYWORDS, ...members].includes(key)) yield `${path} has ${key}`
  }
  if (schema.enum?.some((value) => typeof value !== 'string')) yield `${path} has a numeric enum`
  if (schema.type === 'array') yield* faults(schema.items ?? {}, `${path}[]`)
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    yield* faults(property, `${path}.${key}`)
  }
  for (const key of schema.required ?? []) {
    if (!schema.properties?.[key]) yield `${path} requires ${key}, which it lacks`
  }
}

test('the lint of schemas finds each kind of fault', () => {
  const properties = {
    a: { type: ['string', 'number'] },
    b: { type: 'array' },
    c: { type: 'array', items: [{ type: 'string' }] },
    d: { type: 'integer', enum: [1, 2] },
    e: { type: 'number', exclusiveMinimum: 0 },
    f: { type: 'string', anyOf: [] },
  }
  expect([...faults({ type: 'object', properties, required: ['g'] }, 't')]).toHaveLength(7)
})

test.each(tools)('the schema of $name passes every model provider', ({ name, parameters }) => {
  expect(name).toMatch(/^[a-z][a-z\d_]{0,63}$/)
  expect(parameters.type).toBe('object')
  expect([...faults(parameters, name)]).toEqual([])
})

test('every tool has an example in packages/e2e/test/tool-examples.ts', () => {
  expect(tools.map(({ name }) => name).filter((name) => !hasExample(name))).toEqual([])
})

// The Aardvark's examples run on a library that has to be compiled.
describe.runIf(hasCompiler)('docs/reference/tools.md', () => {
  const examples = new Map()

  test.each(tools)('the example of $name works', async ({ name }) => {
    examples.set(name, await runExample(name))
  })

  test('it shows these tools and results. If not, run `npm run docs`', async () => {
    expect(tools.map(({ name }) => name).filter((name) => !examples.has(name))).toEqual([])
    await expect(renderToolsPage(tools, examples)).toMatchFileSnapshot(
      '../../../docs/reference/tools.md',
    )
  })
})
