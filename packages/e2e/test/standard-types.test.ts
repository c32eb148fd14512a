// `StandardTools` is written by hand. Here the compiler compares it with the real tools.
import { join } from 'node:path'
import chips from '@claw/chips'
import type { JsonSchema } from '@claw/core'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import ts from 'typescript'
import { expect, it, onTestFinished } from 'vitest'
import { readFixture } from '../released/index.js'
import { everyTool } from './every-tool.js'

const SOURCE = join(import.meta.dirname, '../../core/src/standard-tools.ts')

const program = ts.createProgram([SOURCE], {
  strict: true,
  module: ts.ModuleKind.NodeNext,
  lib: ['lib.es2023.d.ts'],
  types: [],
})
const checker = program.getTypeChecker()

const membersOf = (type: ts.Type) =>
  new Map(
    checker.getPropertiesOfType(type).map((symbol) => [
      symbol.name,
      {
        type: checker.getTypeOfSymbol(symbol),
        required: !(symbol.flags & ts.SymbolFlags.Optional),
      },
    ]),
  )

const declaration = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(SOURCE)))
  .find(({ name }) => name === 'StandardTools')
const typed = membersOf(checker.getDeclaredTypeOfSymbol(declaration))
const partOf = (tool: string, part: 'args' | 'data') =>
  membersOf(membersOf(typed.get(tool).type).get(part).type)

/** The type of a word, a number or a boolean. */
function literalOf(value: unknown): ts.Type | undefined {
  if (typeof value === 'string') return checker.getStringLiteralType(value)
  if (typeof value === 'number') return checker.getNumberLiteralType(value)
  if (typeof value === 'boolean') return value ? checker.getTrueType() : checker.getFalseType()
}

/** Values that the schema advertises. */
function examplesOf({ type, enum: choices, minimum = 1, maximum = minimum }: JsonSchema) {
  const byType = { string: ['text'], boolean: [true], integer: [minimum, maximum], number: [0.5] }
  return choices ?? byType[type] ?? []
}

const full = await boot(everyTool)
const listed = full.tools()
await full.close()

it.each([...typed.keys()])('the type of %s has the arguments of its schema', (name) => {
  const { properties, required = [] } = listed.find((tool) => tool.name === name).parameters
  const args = partOf(name, 'args')
  expect([...args.keys()].sort()).toEqual(Object.keys(properties).sort())
  for (const [key, member] of args) {
    // A write's `confirm` is required by its type alone, so that leaving it out does not compile.
    if (key !== 'confirm') expect(member.required, key).toBe(required.includes(key))
    for (const value of examplesOf(properties[key])) {
      expect(checker.isTypeAssignableTo(literalOf(value), member.type), `${key}: ${value}`).toBe(
        true,
      )
    }
  }
})

it('the type of each result has the data that the tool returns', async () => {
  const claw = await boot({ plugins: [sim, chips] })
  onTestFinished(() => claw.close())
  const calls = readFixture('calls.json').filter(
    ({ tool, result }) => typed.has(tool) && result.success,
  )
  expect(calls.length).toBeGreaterThan(20)
  for (const { tool, args } of calls) {
    const result = await claw.call(tool, args)
    for (const [key, { type, required }] of partOf(tool, 'data')) {
      const [value, where] = [result.data[key], `${tool}.${key}`]
      const literal = literalOf(value)
      if (required) expect(value, where).toBeDefined()
      if (literal) expect(checker.isTypeAssignableTo(literal, type), where).toBe(true)
    }
  }
})
