import { join } from 'node:path'
import type { Finding } from './finding.js'
import { findInstalledBoards } from './installed-boards.js'
import {
  type Attached,
  findAttached,
  findAttachedKinds,
  howToInstall,
  isRaspberryPi,
  type Kind,
  listKinds,
  toSerialPort,
  withFoundations,
} from './known-hardware.js'
import { findGroup, findHolders, list, type Machine } from './machine.js'

const I2C = '@claw/linux-i2c'
const SPI = '@claw/linux-spi'

/** A fault of the machine, and the plugin that it stands in the way of. */
type Fault = Omit<Finding, 'status'> & { plugin: string }

function checkBuses(machine: Machine, attached: Attached[]): Fault[] {
  const nodes = list(machine, 'dev')
  const isOff = (plugin: string, subject: string, mend: string): Fault[] => [
    { plugin, subject, code: 'no_device', message: 'It is not enabled.', mend },
  ]
  if (isRaspberryPi(machine)) {
    // Number 1 is the header's I2C bus. A camera or a display turns on others.
    return [
      ...(nodes.includes('i2c-1') ? [] : isOff(I2C, 'I2C', 'sudo raspi-config nonint do_i2c 0')),
      ...(attached.some(({ kind }) => kind.plugin === SPI)
        ? []
        : isOff(SPI, 'SPI', 'sudo raspi-config nonint do_spi 0')),
    ]
  }
  const hasBus = (names: string[]) => names.some((name) => /^i2c-\d+$/.test(name))
  const lacksDriver = hasBus(list(machine, 'sys/bus/i2c/devices')) && !hasBus(nodes)
  return lacksDriver ? isOff(I2C, 'I2C', 'sudo modprobe i2c-dev') : []
}

function checkAccess(machine: Machine, { kind: { plugin }, node }: Attached): Fault[] {
  if (!node || machine.mayOpen(join(machine.root, node.path))) return []
  const fault = { plugin, subject: node.path, code: 'permission' } as const
  const group = findGroup(machine, node.path)
  if (group) {
    const message = `Only the group ${group} may open it. Join that, then log in again.`
    return [{ ...fault, message, mend: `sudo usermod -aG ${group} $USER` }]
  }
  const rule = `${node.udev}, MODE="0660", GROUP="'$(id -gn)'"`
  const mend =
    `echo '${rule}' | sudo tee -a /etc/udev/rules.d/99-claw.rules ` +
    '&& sudo udevadm control --reload && sudo udevadm trigger'
  return [{ ...fault, message: 'No udev rule lets this user open it.', mend }]
}

function checkHolders(machine: Machine, attached: Attached[]): Fault[] {
  const exclusive = attached.filter(({ kind }) => kind.exclusive)
  const holders = exclusive.length > 0 ? findHolders(machine) : undefined
  return exclusive.flatMap(({ kind: { plugin }, node }) => {
    const holder = node && holders?.get(node.path)
    if (!holder) return []
    const message = `${holder.name} (pid ${holder.pid}) has it open. Close that program.`
    return { plugin, subject: node.path, code: 'busy', message, mend: `kill ${holder.pid}` }
  })
}

function checkPackages(machine: Machine, kinds: Kind[], inUse: string[]): Finding[] {
  return findAttachedKinds(machine, kinds)
    .filter(({ plugin }) => !inUse.includes(plugin))
    .map((kind): Finding => {
      const { name: subject, plugin, usb } = kind
      if (machine.isInstalled(plugin)) {
        return { status: 'hint', subject, message: `To use it, add "${plugin}" to plugins.` }
      }
      // A board on USB was plugged in on purpose, but buses come with the computer.
      const message = `It needs ${plugin}, which is not installed. \`npm run pack\` makes its tarball.`
      const status = usb ? 'problem' : 'hint'
      return { status, subject, code: 'unsupported', message, mend: howToInstall(kind) }
    })
}

/**
 * What stands between this user and the attached hardware. A fault is a problem where the config
 * uses that hardware's plugin, and otherwise a hint. A claw server may hold ports, and `ports` are
 * the serial ones that discovery found.
 */
export function checkMachine(
  machine: Machine,
  { loaded, served, ports = [] }: { loaded: string[]; served: boolean; ports?: string[] },
): Finding[] {
  const boards = findInstalledBoards(machine)
  const kinds = listKinds(boards)
  const inUse = withFoundations(loaded, kinds)
  const known = findAttached(machine, kinds)
  const others = ports.filter((port) => !known.some(({ node }) => node?.path === port))
  const attached = [...known, ...others.map(toSerialPort)]
  const faults = [
    ...checkBuses(machine, known),
    ...attached.flatMap((hardware) => checkAccess(machine, hardware)),
    ...(served ? [] : checkHolders(machine, attached)),
  ]
  return [
    ...faults.map(
      ({ plugin, ...fault }): Finding => ({
        status: inUse.includes(plugin) ? 'problem' : 'hint',
        ...fault,
      }),
    ),
    ...checkPackages(machine, kinds, inUse),
    ...boards.flatMap(({ plugin, mistake }): Finding[] =>
      mistake ? [{ status: 'hint', subject: plugin, message: mistake }] : [],
    ),
  ]
}
