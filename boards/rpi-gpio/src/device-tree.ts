import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

/** The `compatible` of the header's controller: Pi 1 to 3 and Zero; Pi 4; Pi 5. */
const CONTROLLERS = ['brcm,bcm2835-gpio', 'brcm,bcm2711-gpio', 'raspberrypi,rp1-gpio']
/** The functions that leave a pin a GPIO, by name and as BCM2835_FSEL_GPIO_IN and _OUT. */
const GPIO_FUNCTIONS = ['gpio', 'gpio_in', 'gpio_out', 0, 1]
const HEADER_UART_LINES = [14, 15]

/** A node is a folder, and each of its properties is a file. */
function property(node: string, name: string): Buffer {
  const file = join(node, name)
  return existsSync(file) ? readFileSync(file) : Buffer.alloc(0)
}

const strings = (node: string, name: string) =>
  property(node, name).toString().split('\0').filter(Boolean)

function cells(node: string, name: string): number[] {
  const bytes = property(node, name)
  return Array.from({ length: bytes.length >> 2 }, (_, at) => bytes.readUInt32BE(4 * at))
}

const isEnabled = (node: string) => (strings(node, 'status')[0] ?? 'okay').startsWith('ok')

/** The lines that a pin group takes away from GPIO. There are two bindings, and groups can nest. */
function linesOf(group: string): number[] {
  const named = strings(group, 'pins').map((pin) => Number(pin.replace('gpio', '')))
  const functions = [...strings(group, 'function'), ...cells(group, 'brcm,function')]
  const own = [...named, ...cells(group, 'brcm,pins')].filter(
    (_, at) => !GPIO_FUNCTIONS.includes(functions[at] ?? functions[0] ?? 'gpio'),
  )
  const children = readdirSync(group, { withFileTypes: true }).filter((each) => each.isDirectory())
  return [...own, ...children.flatMap(({ name }) => linesOf(join(group, name)))]
}

/** Every device that has lines of the header's controller when it is enabled. */
function findUsers(tree: string) {
  const files = existsSync(tree) ? readdirSync(tree, { recursive: true, encoding: 'utf8' }) : []
  const nodesWith = (name: string) =>
    files.filter((file) => basename(file) === name).map((file) => join(tree, dirname(file)))
  const controller = nodesWith('gpio-controller').find((node) =>
    strings(node, 'compatible').some((name) => CONTROLLERS.includes(name)),
  )
  if (!controller) return []

  const groups = nodesWith('phandle').filter((node) => node.startsWith(`${controller}/`))
  const byPhandle = new Map(groups.map((group) => [cells(group, 'phandle')[0], group]))
  const linesFor = (node: string) =>
    cells(node, 'pinctrl-0')
      .flatMap((phandle) => byPhandle.get(phandle) ?? [])
      .flatMap(linesOf)
  const users = nodesWith('pinctrl-0')
    .filter((node) => node !== controller)
    .map((node) => ({ node, lines: linesFor(node) }))

  // Up to the Pi 4, the firmware sets up the header's UART, and its pin group can be empty.
  const [uartPath] = strings(join(tree, 'aliases'), 'serial0')
  const uart = uartPath && join(tree, uartPath)
  if (uart && linesFor(uart).length === 0) users.push({ node: uart, lines: HEADER_UART_LINES })
  return users
}

/**
 * Returns a function that names the device using a line of a Pi's header, such as "i2c@7e804000".
 * A Pi's kernel does not mark those lines as held, so only the device tree tells. The tree is
 * searched once, but `status` is read every time, since raspi-config turns a bus on with no reboot.
 */
export function headerUsers(
  tree = '/sys/firmware/devicetree/base',
): (line: number) => string | undefined {
  let users: ReturnType<typeof findUsers> | undefined
  return (line) => {
    users ??= findUsers(tree)
    const user = users.find(({ node, lines }) => lines.includes(line) && isEnabled(node))
    return user && basename(user.node)
  }
}
