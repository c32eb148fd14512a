import { setImmediate as yieldToTimers } from 'node:timers/promises'

const SLICE_CHARACTERS = 16 * 1024

/** An element. Its attributes have "@" before their names, and its children are always lists. */
export interface XmlElement {
  readonly [name: string]: string | XmlElement[] | undefined
}

/** Throws a plain Error that says where the text is malformed. */
export async function parseXml(text: string): Promise<XmlElement> {
  const { SaxesParser } = await import('saxes')
  const parser = new SaxesParser()
  const root: Record<string, string | XmlElement[]> = Object.create(null)
  const open = [root]
  const addText = (piece: string) => {
    const element = open.at(-1) ?? root
    if (piece.trim()) element['#text'] = (ownText(element) ?? '') + piece.trim()
  }
  parser.on('opentag', ({ name, attributes }) => {
    const [parent, element] = [open.at(-1) ?? root, Object.create(null)]
    for (const [key, value] of Object.entries(attributes)) element[`@${key}`] = value
    parent[name] ??= []
    childrenOf(parent, name).push(element)
    open.push(element)
  })
  parser.on('closetag', () => open.pop())
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('error', ({ message }) => {
    throw new Error(message.replace(/^(\d+):\d+/, 'bad XML at line $1'))
  })
  // A declaration is allowed only at the very start, and some files have a blank line first.
  const body = text.replace(/^(\s*)<\?xml[^>]*>/, '$1')
  for (let at = 0; at < body.length; at += SLICE_CHARACTERS) {
    parser.write(body.slice(at, at + SLICE_CHARACTERS))
    await yieldToTimers()
  }
  parser.close()
  return root
}

export function childrenOf(element: XmlElement | undefined, name: string): XmlElement[] {
  const children = element?.[name]
  return Array.isArray(children) ? children : []
}

export function attributeOf(element: XmlElement | undefined, name: string): string | undefined {
  const value = element?.[`@${name}`]
  return typeof value === 'string' ? value : undefined
}

export function ownText(element: XmlElement | undefined): string | undefined {
  const text = element?.['#text']
  return typeof text === 'string' ? text : undefined
}

/** The text of the first child with this name. */
export const textOf = (element: XmlElement | undefined, name: string) =>
  ownText(childrenOf(element, name)[0])
