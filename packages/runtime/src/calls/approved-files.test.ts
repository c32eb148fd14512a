import { expect, test } from 'vitest'
import { asApproved } from './approved-files.js'

test('an approved file cannot be read by its path, which would skip the check of its hash', async () => {
  const files = { find: async () => '/image.bin', read: async () => Uint8Array.of(1) }
  const approved = asApproved(files, new Map([['image.bin', 'the hash of other bytes']]))
  expect(await approved.find?.('image.bin', 1)).toBeUndefined()
  await expect(approved.read('image.bin', 1)).rejects.toMatchObject({ code: 'denied' })
})
