// The BME280 datasheet's section 4.2, in floating point. The BMP280 shares all but humidity.

/** `trimming` is registers 0x88 to 0xA1. Returns t_fine, which is the temperature in 1/5120 °C. */
export function fineTemperature(raw: number, trimming: Buffer): number {
  const offset = raw / 2 ** 14 - trimming.readUint16LE(0) / 2 ** 10
  return offset * trimming.readInt16LE(2) + (offset ** 2 / 64) * trimming.readInt16LE(4)
}

export function pressurePa(raw: number, fine: number, trimming: Buffer): number {
  const P = (n: number) => (n === 1 ? trimming.readUint16LE(6) : trimming.readInt16LE(4 + 2 * n))
  const t = fine / 2 - 64_000
  const offset = P(4) * 16 + (P(5) * t) / 2 ** 13 + (P(6) * t ** 2) / 2 ** 29
  const sensitivity = P(1) * (1 + (P(2) * t) / 2 ** 34 + (P(3) * t ** 2) / 2 ** 53)
  const linear = (6250 * (2 ** 20 - raw - offset)) / sensitivity
  return linear + P(7) / 16 + (P(8) * linear) / 2 ** 19 + (P(9) * linear ** 2) / 2 ** 35
}

/** `more` is registers 0xE1 to 0xE7, where two signed 12-bit values share the nibbles of 0xE5. */
export function humidityPercent(raw: number, fine: number, trimming: Buffer, more: Buffer): number {
  const H1 = trimming.readUint8(25)
  const H2 = more.readInt16LE(0)
  const H3 = more.readUint8(2)
  const H4 = (more.readInt8(3) << 4) | (more.readUint8(4) & 0x0f)
  const H5 = more.readInt16LE(4) >> 4
  const H6 = more.readInt8(6)
  const t = (fine - 76_800) / 2 ** 26
  const linear = (raw - H4 * 64 - H5 * t * 2 ** 12) * (H2 / 2 ** 16) * (1 + H6 * t * (1 + H3 * t))
  return linear * (1 - (H1 * linear) / 2 ** 19)
}
