/** A pin under all its names. */
export interface Pin {
  /** The one name that Commands carry. It is the same under every capability that has the pin. */
  readonly name: string
  /** What else users call it, in any case. A number is an alias like any other: `"13"`. */
  readonly aliases?: readonly string[]
}

interface Bus {
  /** The most that one operation carries. */
  readonly maxBytes: number
  /** GPIO pins that the bus runs on, if it shares any, so that a rule on either guards both. */
  readonly pins?: readonly string[]
}

/** What a device can do, and its limits. Each member brings that capability's standard tools. */
export interface Capabilities {
  readonly i2c?: Bus
  readonly spi?: Bus
  readonly gpio?: {
    readonly pins: readonly Pin[]
    /** Outputs let go when the process ends, as Linux's do. */
    readonly volatile?: boolean
  }
  readonly adc?: { readonly pins: readonly Pin[] }
  readonly pwm?: { readonly pins: readonly Pin[] }
  readonly serial?: {
    readonly maxBytes: number
    /** It reaches a program that can drive any pin, so a write is a write to the whole device. */
    readonly console?: boolean
    /** A call that names no device goes to another that fits, if there is one. */
    readonly secondary?: boolean
  }
}

export type Capability = keyof Capabilities

export type PinCapability = 'gpio' | 'adc' | 'pwm'
