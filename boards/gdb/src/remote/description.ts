import { ClawError, printable } from '@claw/core'
import { CORE_REGISTERS } from '../cortex-m/architecture.js'
import type { FlashRegion } from '../memory.js'
import { attributeOf, childrenOf, ownText, parseXml, type XmlElement } from '../xml.js'
import type { RemoteClient } from './client.js'

const MAX_INCLUDES = 16
const INCLUDE = /<xi:include\s+href="([\w.-]+)"\s*\/>/g

async function parse(text: string, what: string): Promise<XmlElement> {
  try {
    return await parseXml(text.replace(/<\?xml.*?>|<!DOCTYPE.*?>/gs, ''))
  } catch (error) {
    throw new ClawError(
      'protocol',
      `the GDB server's ${what} is unreadable: ${printable((error as Error).message)}`,
    )
  }
}

/** The server's number for each of the core's registers, by its lower-case name. */
export async function readRegisterNumbers(client: RemoteClient): Promise<Map<string, number>> {
  let text = (await client.readDocument('features', 'target.xml')) ?? '<target/>'
  for (const [tag, file = ''] of [...text.matchAll(INCLUDE)].slice(0, MAX_INCLUDES)) {
    const included = (await client.readDocument('features', file)) ?? ''
    text = text.replace(tag, () => included)
  }
  const [target] = childrenOf(await parse(text, 'target description'), 'target')
  const numbers = new Map<string, number>()
  let next = 0
  for (const register of childrenOf(target, 'feature').flatMap((each) => childrenOf(each, 'reg'))) {
    const number = Number(attributeOf(register, 'regnum') ?? next)
    numbers.set(attributeOf(register, 'name')?.toLowerCase() ?? '', number)
    next = number + 1
  }
  if (CORE_REGISTERS.every((name) => numbers.has(name))) return numbers
  throw new ClawError(
    'unsupported',
    'the GDB server does not describe an Arm Cortex-M core, the only kind that claw can debug.',
  )
}

export async function readFlashRegions(client: RemoteClient): Promise<FlashRegion[]> {
  const text = (await client.readDocument('memory-map', '')) ?? '<memory-map/>'
  const [map] = childrenOf(await parse(text, 'memory map'), 'memory-map')
  const regions = childrenOf(map, 'memory')
    .filter((memory) => attributeOf(memory, 'type') === 'flash')
    .map((memory) => ({
      address: Number(attributeOf(memory, 'start')),
      len: Number(attributeOf(memory, 'length')),
      blockBytes: Number(ownText(childrenOf(memory, 'property')[0])),
    }))
  if (regions.every(({ address, len, blockBytes }) => address >= 0 && len >= 0 && blockBytes > 0)) {
    return regions.sort((a, b) => a.address - b.address)
  }
  throw new ClawError('protocol', "a flash region in the GDB server's memory map has no size.")
}
