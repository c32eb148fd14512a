/** Random, so that a name kept from before a restart does not match something new. */
export const shortId = (prefix: string, bytes = 3): string =>
  `${prefix}-${Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString('hex')}`
