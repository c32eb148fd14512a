const PLAIN_WORD = /^[\w@+=:,./-]+$/

const quoteForSh = (word: string) => `'${word.replaceAll("'", "'\\''")}'`

/** A Windows program reads backslashes before a quote as escapes, so those are doubled. */
const quoteForProgram = (text: string) => `"${text.replace(/(\\*)("|$)/g, '$1$1$2$2')}"`

/** cmd.exe expands `%NAME%` even inside quotes. It leaves `%"NAME"%`, as no variable has that name. */
const quoteForCmd = (word: string) =>
  word
    .split('%')
    .map((part) => part && quoteForProgram(part))
    .join('%')

/** A line that the platform's own shell, sh or cmd.exe, splits into exactly these words. */
export function toCommandLine(words: string[], platform: NodeJS.Platform): string {
  const quote = platform === 'win32' ? quoteForCmd : quoteForSh
  return words.map((word) => (PLAIN_WORD.test(word) ? word : quote(word))).join(' ')
}
