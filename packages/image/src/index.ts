export { type DecodeOptions, decodeImage } from './decode.js'
export { type Elf, readElf, type Section } from './elf.js'
export {
  FORMAT_NAMES,
  formatOfContent,
  formatOfFile,
  formatOfName,
  type ImageFormat,
} from './format.js'
export { encodeSRecords } from './s-record.js'
export { flatten, type Segment } from './segment.js'
export { readUf2Blocks, type Uf2Block } from './uf2.js'
