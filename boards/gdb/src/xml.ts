/** An element. Its attributes have "@" before their names, and its children are always lists. */
export interface XmlElement {
  readonly [name: string]: string | XmlElement[] | undefined
}

/** Throws a plain Error that says where the text is malformed. */
export async function parseXml(text: string): Promise<XmlElement> {
  const { XMLParser } = await import('fast-xml-parser')
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    parseTagValue: false,
    processEntities: false,
    alwaysCreateTextNode: true,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  })
  return parser.parse(text, true)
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
