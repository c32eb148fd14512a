export { type AdcFixture, adcContract } from './contracts/adc.js'
export { type GpioFixture, gpioContract } from './contracts/gpio.js'
export { type I2cFixture, i2cContract } from './contracts/i2c.js'
export { type LifecycleFixture, lifecycleContract } from './contracts/lifecycle.js'
export { type PwmFixture, pwmContract } from './contracts/pwm.js'
export { type SerialFixture, serialContract } from './contracts/serial.js'
export { type SpiFixture, spiContract } from './contracts/spi.js'
export {
  type Awaitable,
  assertBytes,
  assertCancels,
  assertFails,
  assertNear,
  assertRefused,
  type Checks,
  connected,
  declared,
  eventually,
  type Fixture,
  registerChecks,
  type Test,
} from './contracts/suite.js'
export { createHarness, type Harness, type TestDevice } from './harness.js'
export type { SendCommand } from './send.js'
