import { expect, test } from 'vitest'
import { ClawError } from './errors.js'
import { trackChanges } from './track-changes.js'

test.each([
  [true, false, false, true],
  [false, false, undefined, undefined],
  [false, true, undefined, false],
  [false, true, true, true],
])(
  'marked %s, marksAll %s and a step that says %s give %s',
  async (marks, marksAll, said, changed) => {
    const work = (markChanged) => {
      if (marks) markChanged()
      throw new ClawError('busy', 'no.', { changed: said, pin: 1 })
    }
    await expect(trackChanges(work, { marksAll })).rejects.toMatchObject({
      code: 'busy',
      message: 'no.',
      data: { changed, pin: 1 },
    })
  },
)
