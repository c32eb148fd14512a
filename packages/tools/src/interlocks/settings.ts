import { arg, type Parsed } from '@claw/core'
import { checkThreshold, thresholdFields } from '../threshold.js'

const interlock = arg
  .object({
    name: arg.string(),
    tool: arg.string(),
    args: arg.record().default({}),
    ...thresholdFields,
    every_ms: arg.milliseconds({ min: 10 }).default(1000),
    stop: arg
      .list(arg.string())
      .map((names, refuse) =>
        names.length > 0 ? names : refuse('name a device, or leave it out to stop every device.'),
      )
      .optional(),
  })
  .map(checkThreshold)

/** One `[[interlocks]]` entry of the config. */
export type InterlockSettings = Parsed<typeof interlock>

export const options = arg.object({
  interlocks: arg
    .list(interlock)
    .map((all, refuse) => {
      const twice = all.find(({ name }, at) => all.findIndex((each) => each.name === name) < at)
      return twice ? refuse(`two are named "${twice.name}".`) : all
    })
    .default([]),
})
