import { arg, ClawError, defineTool, type Parsed, printable, type ToolContext } from '@claw/core'
import { DatasheetFolder, describeFiles, describeSize, safeName } from './folder.js'
import type { Options } from './options.js'
import { pageRanges } from './page-ranges.js'
import { findAddresses } from './vendors.js'

const words = (most: number) =>
  arg
    .string()
    .map((text, refuse) =>
      text.length > most ? refuse(`it is over the limit of ${most} characters.`) : text.trim(),
    )
    .optional()

const parameters = arg.object({
  action: arg.choice(['search', 'download', 'list', 'read']),
  name: words(255).describe('Part number, or a saved file'),
  url: words(8192).describe('download: the PDF'),
  query: words(255).describe('read: words to look for'),
  pages: pageRanges.optional().orEmpty().describe('read: such as "3" or "10-12,40"'),
  offset: arg.integer().optional().describe('read: characters to skip'),
})

type Args = Parsed<typeof parameters>
type Answer = { output: string; data: Record<string, unknown> }
type Action = (
  args: Args,
  folder: DatasheetFolder,
  context: ToolContext<Options>,
) => Promise<Answer>

function required(value: string | undefined, what: string): string {
  if (value) return value
  throw new ClawError('invalid_argument', `this action needs ${what}.`)
}

const actions: Record<Args['action'], Action> = {
  async search({ name, query }, folder) {
    const part = required(name || query, '"name": a part number, such as BME280')
    const [urls, saved] = [findAddresses(part), await folder.matching(part)]
    const lines = urls.map(({ what, url }) => `${what}: ${url}`)
    if (saved.length > 0) lines.unshift(`Saved already:\n${describeFiles(saved)}`)
    return { output: lines.join('\n'), data: { urls, saved } }
  },

  async download({ name, url }, folder, { options, signal, progress }) {
    const { download, nameIn, parseUrl } = await import('./download.js')
    const address = parseUrl(required(url, '"url": the address of a PDF'))
    const fileName = safeName(name || nameIn(address))
    const content = await download(address, { allowHosts: options.allow_hosts, signal, progress })
    const file = await folder.save(fileName, content)
    return {
      output: `Saved ${file.name} (${describeSize(file.bytes)}) as ${file.path}`,
      data: { ...file },
    }
  },

  async list(_args, folder) {
    const files = await folder.list()
    const output =
      describeFiles(files) || `No datasheets. Download one, or put a PDF in ${folder.path}`
    return { output, data: { folder: folder.path, files } }
  },

  async read({ name, query, pages: ranges, offset }, folder, context) {
    const file = await folder.find(required(name, '"name": a saved datasheet'))
    const { readText } = await import('./extraction.js')
    const { selectPages, showPages } = await import('./pages.js')
    const text = await readText(file, context)
    const pages = selectPages(text, ranges)
    const { output, data } = query
      ? await (await import('./passages.js')).showPassages(pages, query)
      : showPages(pages, offset)
    return {
      output: `${file.name}, ${text.length} ${text.length === 1 ? 'page' : 'pages'}\n\n${output}`,
      data: { name: file.name, page_count: text.length, ...data },
    }
  },
}

export const datasheetTool = defineTool<Args, Options>({
  name: 'datasheet',
  description:
    "search suggests URLs for a part's datasheet; download saves a PDF; list shows " +
    'those saved; read returns text by page, or the best passages for a query.',
  parameters,
  effect: 'read',
  hints: { savesFiles: true, usesNetwork: true },
  device: false,
  async execute(args, context) {
    const { output, data } = await actions[args.action](
      args,
      new DatasheetFolder(context.home),
      context,
    )
    return { success: true, output: printable(output), data }
  },
})
