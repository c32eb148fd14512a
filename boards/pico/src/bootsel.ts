import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import { copyToDrive, findDrives } from '@claw/line-protocol'
import { listPorts } from '@claw/serial'
import { USB_IDS } from './model.js'
import { CHIPS, checkUf2 } from './uf2.js'

const PORT_WAIT_MS = 30_000
const POLL_MS = 100
const SETTLE_MS = 500

export interface BootselDrive {
  path: string
  chip: (typeof CHIPS)[number]
}

/** The drives of Picos that were plugged in with BOOTSEL held. Other boards have UF2 drives too. */
export async function findBootselDrives(mounts?: readonly string[]): Promise<BootselDrive[]> {
  return (await findDrives('INFO_UF2.TXT', mounts)).flatMap(({ path, text }) => {
    const chip = CHIPS.find(({ boardId }) => boardId === /^Board-ID: *(\S+)/m.exec(text)?.[1])
    return chip ? [{ path, chip }] : []
  })
}

const listMicroPythonPorts = async (root: string) =>
  (await listPorts(root))
    .filter(
      ({ vendorId, productId = '' }) =>
        vendorId === USB_IDS.vendorId && USB_IDS.productIds.includes(productId),
    )
    .map(({ path }) => path)

/** Copies the image, and returns the port that the board comes back with. */
export async function installMicroPython(
  drive: BootselDrive,
  image: Uint8Array,
  root: string,
  signal: AbortSignal,
  onCopied: () => void,
): Promise<string> {
  checkUf2(image, drive.chip)
  const before = await listMicroPythonPorts(root)
  signal.throwIfAborted()
  await copyToDrive(join(drive.path, 'micropython.uf2'), image)
  onCopied()

  for (const deadline = performance.now() + PORT_WAIT_MS; performance.now() < deadline; ) {
    await sleep(POLL_MS, undefined, { signal })
    const [port, another] = (await listMicroPythonPorts(root)).filter(
      (path) => !before.includes(path),
    )
    if (another) {
      throw new ClawError(
        'ambiguous_device',
        'MicroPython was copied, but two Picos appeared. Call again with device, and no file.',
      )
    }
    // A new port belongs to root until udev has seen it.
    if (port) return sleep(SETTLE_MS, port, { signal })
  }
  throw new ClawError(
    'timeout',
    `the UF2 was copied, but no MicroPython port appeared in ${PORT_WAIT_MS / 1000} s. Check that it is for this board.`,
  )
}
