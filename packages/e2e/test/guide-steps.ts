import { readFileSync } from 'node:fs'
import { join } from 'node:path'

export const readGuide = (name: string) =>
  readFileSync(join(import.meta.dirname, `../../../docs/guides/${name}.md`), 'utf8')

export const blocksOf = (text: string) =>
  [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }))

const literal = (text: string) => text.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&')

/** The commands of a `console` block. `shown` matches the whole output, with any text for a `…`. */
export const stepsOf = (code: string) =>
  code
    .split(/^\$ (?:npx )?claw /m)
    .slice(1)
    .map((step) => {
      const [line, ...lines] = step.trim().split('\n')
      const output = lines.join('\n')
      return {
        words: line.replace(' < /dev/null', '').split(' '),
        shown: new RegExp(`^${output.split('…').map(literal).join('.*')}$`, 's'),
        fails: output.startsWith('error:'),
      }
    })
