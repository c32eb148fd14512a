// A worker thread's program. Parsing a manual takes seconds, and hardware calls must not wait.
import { readFile } from 'node:fs/promises'
import { parentPort, workerData } from 'node:worker_threads'
import { getDocumentProxy } from 'unpdf'
import { toPageText } from './glyphs.js'

/** Each page's text. It is null if the page is damaged, and false if its fonts have no Unicode map. */
export type Text = (string | null | false)[]

export type Message =
  | { done: number; total: number }
  | { pages: Text }
  | { tooLarge: true }
  | { failure: { name: string; message: string } }

const post = (message: Message) => parentPort?.postMessage(message)

async function extract(path: string): Promise<Text> {
  const document = await getDocumentProxy(new Uint8Array(await readFile(path)), { verbosity: 0 })
  const readPage = async (number: number) => {
    const page = await document.getPage(number)
    const { items } = await page.getTextContent()
    page.cleanup()
    return toPageText(items.filter((item) => 'str' in item))
  }
  const pages: Text = []
  while (pages.length < document.numPages) {
    pages.push(await readPage(pages.length + 1).catch(() => null))
    post({ done: pages.length, total: document.numPages })
  }
  return pages
}

await extract(workerData).then(
  (pages) => post({ pages }),
  ({ name, message }: Error) => post({ failure: { name, message } }),
)
