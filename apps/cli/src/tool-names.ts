import type { ToolInfo } from '@claw/core'

/** `i2c_scan` is typed `i2c scan`. */
export const toCommandName = (tool: string): string => tool.replaceAll('_', ' ')

const canonical = (name: string) => name.toLowerCase().replace(/[-_]/g, ' ')

/**
 * The tools that the leading words name, each with the words that remain. The longest name comes
 * first, so `i2c scan` is `i2c_scan` before it is `i2c` with the action `scan`.
 */
export function findTools(
  words: string[],
  tools: ToolInfo[],
): { tool: ToolInfo; rest: string[] }[] {
  const found = []
  let typed = ''
  for (const [index, word] of words.entries()) {
    typed = `${typed} ${canonical(word)}`.trimStart()
    const fitting = tools.filter(({ name }) => canonical(name).startsWith(typed))
    if (fitting.length === 0) break
    const tool = fitting.find(({ name }) => canonical(name) === typed)
    if (tool) found.unshift({ tool, rest: words.slice(index + 1) })
  }
  return found
}

/** The tools whose name starts with this word: `gpio` matches `gpio_read`, `gpio_write` and so on. */
export const findFamily = (word: string, tools: ToolInfo[]): ToolInfo[] =>
  tools.filter(({ name }) => `${canonical(name)} `.startsWith(`${canonical(word)} `))

/** The tool that these words would name, if it were listed. */
export function guessToolName([first = '', second = '']: string[]): string {
  const isWhole = /[-_]/.test(first) || !/^[a-z]+$/i.test(second)
  return (isWhole ? first : `${first}_${second}`).replaceAll('-', '_')
}
