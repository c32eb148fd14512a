import { buffer } from 'node:stream/consumers'
import PDFDocument from 'pdfkit'

/** A PDF with this text on each page. A page with none has only a drawing, as a scan has. */
export function createPdf(pages: string[], options?: object): Promise<Buffer> {
  const document = new PDFDocument({ autoFirstPage: false, ...options })
  for (const text of pages) {
    document.addPage({ size: [600, 800 + text.length / 4] })
    if (text) document.fontSize(8).text(text)
    else document.rect(10, 10, 100, 100).fill()
  }
  document.end()
  return buffer(document)
}

/** A PDF whose one page has this content stream and, as /F, a font with this map to Unicode. */
export function createRawPdf(content: Buffer | string, { filter = '', toUnicode = '' } = {}) {
  const stream = (data, more = '') =>
    `<< /Length ${data.length} ${more} >>\nstream\n${data.toString('latin1')}\nendstream`
  const descendant =
    '<< /Type /Font /Subtype /CIDFontType2 /BaseFont /AAAAAA+Sub /FontDescriptor 7 0 R ' +
    '/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>'
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 900 800] /Contents 4 0 R /Resources << /Font ' +
      '<< /F 5 0 R /H << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>',
    stream(content, filter && `/Filter ${filter}`),
    '<< /Type /Font /Subtype /Type0 /BaseFont /AAAAAA+Sub /Encoding /Identity-H ' +
      `/DescendantFonts [${descendant}] ${toUnicode && '/ToUnicode 6 0 R'} >>`,
    stream(`1 begincodespacerange <0000> <FFFF> endcodespacerange ${toUnicode} endcmap`),
    '<< /Type /FontDescriptor /FontName /AAAAAA+Sub /Flags 4 >>',
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`)
  return Buffer.from(`%PDF-1.4\n${body.join('')}trailer\n<< /Root 1 0 R >>\n%%EOF`, 'latin1')
}
