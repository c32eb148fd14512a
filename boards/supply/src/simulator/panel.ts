import type { Model } from '../models.js'
import { SimulatedOutput } from './output.js'

const QUEUE_LENGTH = 20

/** A command that the supply rejects. The message is its entry in the error queue. */
export class Rejection extends Error {}

export function outOfRange(): never {
  throw new Rejection('-222,"Data out of range"')
}

/** A number from 0 to `end`, which is below 0 for a negative rail. */
export function within(text: string | undefined, end: number): number {
  const value = Number(text)
  return value >= Math.min(0, end) && value <= Math.max(0, end) ? value : outOfRange()
}

/** All the state of a simulated supply. */
export class Panel {
  readonly outputs: SimulatedOutput[]
  readonly errors: string[] = []
  /** The channel of a command that names none. */
  selected = 1
  /** Tracking is on: the channels in `model.tracking` share one voltage. */
  tied = false

  constructor(readonly model: Model) {
    this.outputs = model.channels.map((rating) => new SimulatedOutput(rating))
    // A Keysight's protection has no switch.
    for (const output of this.outputs) output.protectionOn = model.dialect === 'keysight'
  }

  output(channel: string | number = this.selected): SimulatedOutput {
    return this.outputs[Number(channel) - 1] ?? outOfRange()
  }

  setVolts(output: SimulatedOutput, text?: string): void {
    const volts = within(text, output.rating.volts)
    const tied = this.tied ? (this.model.tracking ?? []).map((each) => this.output(each)) : []
    for (const each of tied.includes(output) ? tied : [output])
      each.setVolts = Math.sign(each.rating.volts) * Math.abs(volts)
  }

  queue(error: string): void {
    if (this.errors.length < QUEUE_LENGTH) this.errors.push(error)
  }
}
