export interface PortInfo {
  /** `/dev/ttyUSB0`, `/dev/cu.usbserial-0001`, `COM3` or `tcp://HOST:PORT`. */
  path: string
  /** A path that stays the same when the hardware is plugged in again. */
  stablePath?: string
  /** Four lower-case hex digits, as `productId` is. */
  vendorId?: string
  productId?: string
  serialNumber?: string
  manufacturer?: string
  product?: string
}
