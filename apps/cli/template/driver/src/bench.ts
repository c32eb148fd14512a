import { createBench, RegisterChip } from '@claw/sim'

/** A model of the chip. Take its values from the datasheet, and not from the driver. */
export function createModel(): RegisterChip {
  const model = new RegisterChip()
  model.registers.set([0x5a, 0x01, 0x15, 0x80])
  return model
}

/** A simulated board with the model on its I2C bus. */
export default createBench({ i2c: { 42: createModel() } }).plugin
