import type { Claw } from '@claw/core'
import { type ClientOptions, Fleet } from './fleet.js'
import { checkName } from './subjects.js'
import { FleetView } from './view.js'

export interface FleetOptions extends ClientOptions {
  /** Joins only this bench. By default `CLAW_BENCH`. */
  bench?: string
  /** Returns at once, without asking the benches for their tools. For a stop. */
  skipTools?: boolean
}

/**
 * A fleet as one Claw, whose tools take `bench`, and which has `bench_list`. With the option
 * `bench`, it is that bench alone. Close it, or its connection keeps the process alive.
 */
export async function joinFleet(options: FleetOptions = {}): Promise<Claw> {
  const { env = process.env, bench = env.CLAW_BENCH?.trim() || undefined } = options
  if (bench !== undefined) checkName('bench', bench)
  const fleet = await Fleet.connect(options)
  try {
    if (bench !== undefined) return fleet.handOver(await fleet.join(bench))
    const view = new FleetView(fleet)
    if (!options.skipTools) await view.start()
    return view
  } catch (error) {
    await fleet.close()
    throw error
  }
}
