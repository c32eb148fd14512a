import {
  ClawError,
  type Command,
  type DeclaredChip,
  type DeviceView,
  type Peripheral,
} from '@claw/core'
import { type Controls, createControls } from './controls.js'
import { SimPeripheral } from './peripheral.js'
import type { PinNaming } from './pin-table.js'
import { partsFor } from './twin-parts.js'
import { Wiring } from './wiring.js'

/** A twin as a test sees it: from the hardware's side. Pins take any name that calls accept. */
export interface Twin extends Controls {
  /** The model of a chip that the config declares, such as a `Tmp102`. */
  chip<Part = unknown>(name: string): Part
}

/** Lines in the order in which the real board lists its pins. */
function namingOf(device: DeviceView): PinNaming {
  const { gpio, adc, pwm } = device.capabilities
  const names = [
    ...new Set([gpio, adc, pwm].flatMap((each) => each?.pins.map(({ name }) => name) ?? [])),
  ]
  return {
    pinName: (line) => names[line] ?? String(line),
    lineOf(pin) {
      const line = names.indexOf(
        names.includes(String(pin)) ? String(pin) : (device.findPin(String(pin)) ?? ''),
      )
      if (line >= 0) return line
      throw new ClawError('invalid_argument', `${device.name} has no pin "${pin}".`)
    },
  }
}

/** A simulated device with the names, pins and limits of a real one, which it never touches. */
export function createTwin(
  { name, boardType, aliases, capabilities = {} }: Peripheral,
  about: { device: DeviceView; chips(): readonly DeclaredChip[] },
): Peripheral {
  let built: { sim: SimPeripheral; twin: Twin } | undefined
  // Which chips are on it is known only once every device exists.
  const build = () => {
    if (built) return built
    const { parts, byName } = partsFor(capabilities, about.chips())
    const wiring = new Wiring(parts, namingOf(about.device))
    const chip = <Part>(wanted: string) => {
      if (byName.has(wanted)) return byName.get(wanted) as Part
      const known = [...byName.keys()].join(', ') || 'none'
      throw new ClawError('invalid_argument', `${name} has no chip "${wanted}". It has: ${known}.`)
    }
    built = {
      sim: new SimPeripheral(name, boardType, wiring),
      twin: { ...createControls(wiring), chip },
    }
    return built
  }
  return {
    name,
    boardType,
    aliases,
    capabilities,
    details: { simulated: true },
    get simulation() {
      return build().twin
    },
    transport: {
      send: <C extends Command>(command: C, signal: AbortSignal) =>
        build().sim.transport.send(command, signal),
    },
    locate: async () => built?.sim.locate(),
    connect: () => build().sim.connect(),
    disconnect: () => build().sim.disconnect(),
    healthCheck: () => build().sim.healthCheck(),
    makeSafe: capabilities.pwm && (() => build().sim.makeSafe()),
    tools: () => [],
  }
}
