import { defineConfig } from 'tsup'
import { fastSpread } from './scripts/fast-spread.js'

/** Every library package builds the same way. Declarations come from `tsc`, which is quicker. */
export default defineConfig({
  entry: ['src/index.ts'],
  format: 'esm',
  target: 'node20',
  removeNodeProtocol: false,
  plugins: [fastSpread],
})
