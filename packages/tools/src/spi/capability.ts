import type { CapabilityDefinition, Commands } from '@claw/core'
import { busPinEffects, checkBytes, describeMaxBytes } from '../bus.js'

export const spiCapability: CapabilityDefinition = {
  name: 'spi',
  commands: {
    transfer: {
      // Even zeros can be an instruction, so policy never counts a transfer as a read.
      inspect: ({ bytes }: Commands['spi.transfer']['params']) => ({
        effect: checkBytes(bytes).some(Boolean) ? 'write' : 'adjust',
      }),
    },
  },
  sideEffects: ({ capability }, { capabilities }) =>
    capability === 'spi' ? busPinEffects(capabilities.spi?.pins) : [],
  describe: describeMaxBytes,
}
