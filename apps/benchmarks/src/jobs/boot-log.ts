const LINES = 1000

export const PROMPT = 'login: '

/** By line number. */
export const ERRORS = new Map([
  [137, 'mmc0: error -110 whilst initialising SD card'],
  [512, 'lm75 1-0049: probe failed with error -121'],
  [903, 'EXT4-fs error (device mmcblk1p2): bad block bitmap checksum'],
])

/** About as long as a small Linux board's, with three errors far apart. */
export function bootLog(): string {
  const lines = Array.from({ length: LINES }, (_, line) => {
    const time = (line * 0.004).toFixed(6).padStart(12)
    return `[${time}] ${ERRORS.get(line) ?? `platform soc:unit${line}: registered, irq ${line % 64}`}`
  })
  return [...lines, PROMPT].join('\r\n')
}
