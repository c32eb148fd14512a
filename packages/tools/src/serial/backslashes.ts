/** An escape such as `\r` that arrived as its two characters, as from a shell or doubled JSON. */
const ESCAPE = /\\(?:[rn]|x[\da-f]{2}|u[\da-f]{4})/i

export const hasEscape = (text = ''): boolean => ESCAPE.test(text)

/** Without a reply to go by, only this is likely a mistake: `C:\new` is not. */
export const endsInEscape = (text = ''): boolean => new RegExp(`${ESCAPE.source}$`, 'i').test(text)

export const SENT_BACKSLASHES =
  'The backslashes in text were sent as they are, not as control characters. To end a line, ' +
  'leave them out and set newline to crlf, cr or lf. For other control bytes, use data.'

export const AWAITED_BACKSLASHES =
  'The backslashes in until are matched as they are. Leave them out, or use until_regex.'
