import { defineConfig } from 'vitest/config'
import hardware from '../hardware/vitest.config.js'

/** The other suites' tests of serial ports, the safe state and the firmware, to repeat on Node 26. */
const REPEATED = [
  'boards/{serial,line-protocol}/src/**/*.test.ts',
  'packages/posix/src/**/*.test.ts',
  'packages/runtime/src/**/safe-state.test.ts',
  'packages/e2e/test/{serial,serial-field,serial-monitor,line-protocol,cli-lifetime}.test.ts',
  'packages/e2e/hardware/{pico,pico-firmware,nucleo,nucleo-firmware}.test.ts',
]

export default defineConfig({
  ...hardware,
  test: { ...hardware.test, include: ['packages/e2e/platforms/*.test.ts', ...REPEATED] },
})
