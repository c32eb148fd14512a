import type { CapabilityDefinition, Commands } from '@claw/core'
import { busPinEffects, checkBytes, describeMaxBytes } from '../bus.js'
import { checkLength } from '../responses.js'

type Transfer = Commands['spi.transfer']

export const spiCapability: CapabilityDefinition = {
  name: 'spi',
  commands: {
    transfer: {
      // Even zeros can be an instruction, so policy never counts a transfer as a read.
      inspect: ({ bytes }: Transfer['params']) => ({
        effect: checkBytes(bytes).some(Boolean) ? 'write' : 'adjust',
      }),
      checkResponse(response: Transfer['response'] | undefined, { bytes }: Transfer['params']) {
        checkLength(response?.bytes, bytes.length)
      },
    },
  },
  sideEffects: ({ capability }, { capabilities }) =>
    capability === 'spi' ? busPinEffects(capabilities.spi?.pins) : [],
  describe: describeMaxBytes,
}
