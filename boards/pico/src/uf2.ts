import { ClawError } from '@claw/core'
import { formatOfContent, readUf2Blocks, type Uf2Block } from '@claw/image'

/** The boot ROM takes no other size. */
const PAYLOAD_BYTES = 256

/** By the Board-ID of the drive's INFO_UF2.TXT. The RP2350 has Arm and RISC-V cores. */
export const CHIPS = [
  { boardId: 'RPI-RP2', name: 'RP2040', families: [0xe48bff56] },
  { boardId: 'RP2350', name: 'RP2350', families: [0xe48bff59, 0xe48bff5a] },
]

type Chip = (typeof CHIPS)[number]

function refuse(why: string): never {
  throw new ClawError(
    'invalid_argument',
    `${why} Download the UF2 for your board from https://micropython.org/download/.`,
    { changed: false },
  )
}

function readBlocks(image: Uint8Array): Uf2Block[] {
  if (formatOfContent(image) !== 'uf2') refuse('the file is not a UF2.')
  try {
    return readUf2Blocks(image, 'the file')
  } catch (error) {
    refuse(ClawError.from(error).message)
  }
}

/** The boot ROM ignores what it cannot use and says nothing, so the image is checked first. */
export function checkUf2(image: Uint8Array, chip: Chip): void {
  const all = readBlocks(image)
  const blocksFor = ({ families }: Chip) => all.filter(({ family }) => families.includes(family))
  const blocks = blocksFor(chip)
  if (blocks.length === 0) {
    const other = CHIPS.find((each) => blocksFor(each).length > 0)?.name
    refuse(
      `the UF2 is for ${other ? `an ${other}` : 'another chip'}, and this board has an ${chip.name}.`,
    )
  }
  if (blocks.some(({ bytes }) => bytes.length !== PAYLOAD_BYTES)) {
    refuse(`the UF2's blocks do not carry ${PAYLOAD_BYTES} bytes each, as the boot ROM needs.`)
  }
  const whole = blocks.every(
    ({ number, count }, index) => number === index && count === blocks.length,
  )
  if (!whole) {
    refuse(
      `the UF2 is cut short or out of order: it has ${blocks.length} blocks of ${blocks[0]?.count}.`,
    )
  }
  if (!Buffer.concat(blocks.map(({ bytes }) => bytes)).includes('MicroPython')) {
    refuse('the UF2 does not hold MicroPython.')
  }
}
