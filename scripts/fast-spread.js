import { parse } from 'acorn'
import { simple } from 'acorn-walk'

/**
 * In Node 20, `{ ...a, b }` makes a new hidden class each time, which takes about 20 times as long
 * as `{ ...{}, ...a, b }` and fills the old heap. This build step rewrites the first as the second.
 */
export const fastSpread = {
  name: 'fast-spread',
  /** @param {string} code */
  renderChunk(code) {
    /** @type {number[]} */
    const starts = []
    simple(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
      ObjectExpression({ properties: [first, second] }) {
        if (second && first?.type === 'SpreadElement') starts.push(first.start)
      },
    })
    const cuts = [0, ...starts.sort((a, b) => a - b)]
    return { code: cuts.map((from, index) => code.slice(from, cuts[index + 1])).join('...{},') }
  },
}
