import { constants, deflateRawSync } from 'node:zlib'
import { expect, it } from 'vitest'
import { createPdf, createRawPdf } from '../test/pdf.js'
import { failure, openShelf } from '../test/shelf.js'

async function read(pdf, more?) {
  const { call } = await openShelf({ 'a.pdf': await pdf })
  return call('read', { name: 'a', ...more })
}

/** Helvetica text, with each `<hex>` in the other font. */
const show = (text) =>
  `BT 10 700 Td /H 9 Tf (${text.replace(/<\w+>/g, ') Tj /F 9 Tf $& Tj /H 9 Tf (')}) Tj ET`

/** Arial numbers its glyphs from the space, which is 3. */
const glyphs = (text) =>
  `<${[...text].map((each) => (each.charCodeAt(0) - 29).toString(16).padStart(4, '0')).join('')}>`

it("reads the Symbol font's signs, as Word saves them", async () => {
  const content = show('<002D>20 <006D>A at 25 <00B0>C, 10 k<0057> <00B1>1 %, <00A3>5')
  const toUnicode = '1 beginbfrange <0000> <00FF> <F000> endbfrange'
  const { output } = await read(createRawPdf(content, { toUnicode }))
  expect(output).toContain('−20 µA at 25 °C, 10 kΩ ±1 %, ≤5')
})

it('calls a PDF unreadable if its font has no Unicode map', async () => {
  const result = await read(createRawPdf(show(glyphs('The chip ID is 0x60 in register 0xD0'))))
  expect(result).toMatchObject(failure('unsupported', 'unreadable: its fonts have no Unicode map'))
})

it('marks what such a font shows on a page that is otherwise readable', async () => {
  const { output } = await read(
    createRawPdf(show(`The supply current is at most ${glyphs('20 mA')}`)),
  )
  expect(output).toMatch(/at most \uFFFD{5}$/)
})

it.each([
  [['Downloaded from Example.com electronic components distributor', '']],
  [['www.example.com Page 1', 'www.example.com Page 2']],
  [['Uncontrolled copy', 'Uncontrolled copy', 'Uncontrolled copy']],
])('calls a scan with the stamps %j unreadable', async (pages) => {
  expect(await read(createPdf(pages), { query: 'supply' })).toMatchObject(
    failure('unsupported', `no text but the stamp "${pages[0]}", so it is probably scanned`),
  )
})

it("refuses a PDF that inflates to 3 GiB, and the server's memory stays flat", async () => {
  const block = deflateRawSync(Buffer.alloc(2 ** 22, ' '), { finishFlush: constants.Z_FULL_FLUSH })
  const content = Buffer.concat([Buffer.of(0x78, 0x9c), ...Array(768).fill(block), Buffer.of(3, 0)])
  const beforeKib = process.resourceUsage().maxRSS
  expect(await read(createRawPdf(content, { filter: '/FlateDecode' }))).toMatchObject(
    failure('unsupported', 'needs too much memory'),
  )
  expect(process.resourceUsage().maxRSS - beforeKib).toBeLessThan(200 * 1024)
}, 60_000)
