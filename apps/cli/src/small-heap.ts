import { setFlagsFromString } from 'node:v8'

/**
 * In a run of calls, V8 would grow its nursery to 32 MB and let the rest of the heap reach four
 * times its live size, which is a waste on a small board. `claw serve` does without this: under
 * many clients, the extra collections make a stop several times slower.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString('--optimize-for-size')
}
