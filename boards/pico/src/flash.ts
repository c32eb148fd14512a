import { realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import {
  arg,
  type Bench,
  ClawError,
  defineTool,
  type Parsed,
  type ToolContext,
  type ToolResult,
  trackChanges,
} from '@claw/core'
import { checkFirmware } from '@claw/line-protocol'
import { findPort } from '@claw/serial'
import { findBootselDrives, installMicroPython } from './bootsel.js'
import { FIRMWARE, settings } from './model.js'
import { inRawRepl } from './raw-repl.js'
import { uploadFirmware } from './upload.js'

/** A UF2 is twice the size of what it holds, and these chips address 16 MiB. */
const MAX_UF2_BYTES = 32 * 1024 * 1024
const PERCENT = { copying: 5, uploading: 40, checking: 90, done: 100 }

const parameters = arg.object({
  file: arg.string().optional().describe('MicroPython UF2, for a board in BOOTSEL mode'),
  drive: arg.string().optional().describe('Which BOOTSEL drive, if there are several'),
  device: arg.string().optional().describe('Which Pico, if there are several'),
})

type Args = Parsed<typeof parameters>
type Context = ToolContext<{ mounts?: string[] }>

const askWhich = (candidates: string[]) =>
  new ClawError('ambiguous_device', `say which Pico to flash: ${candidates.join(' or ')}.`, {
    changed: false,
  })

/** A Pico in BOOTSEL mode has no port, so it may be any that is offline, and gets that one's rules. */
function chooseDevice({ device, drive }: Args, bench: Bench): string | false {
  if (device) return device
  const picos = bench.devices().filter(({ boardType }) => boardType === 'pico')
  const fits = picos.filter(({ state }) => !drive || state === 'offline')
  if (fits.length > 1) throw askWhich(fits.map(({ name }) => `device "${name}"`))
  return fits[0]?.name ?? false
}

async function findDevicePort({ device }: Context, root: string): Promise<string | undefined> {
  if (!device) return undefined
  const { path, serial_number } = device.details as Record<string, string | undefined>
  try {
    // A path may have passed to another board since it was seen.
    return (await findPort(serial_number ? { serial_number } : { port: path }, root)).path
  } catch (error) {
    if (ClawError.from(error).code === 'no_device') return undefined
    throw error
  }
}

/** The port of the board to flash, with MicroPython on it. */
async function reachMicroPython(
  args: Args,
  context: Context,
  root: string,
  markChanged: () => void,
) {
  const { device, options, configFolder = '', files, signal } = context
  const drives = await findBootselDrives(
    options.mounts?.map((mount) => resolve(configFolder, mount)),
  )
  const names = drives.map(({ path }) => `drive "${path}"`)
  const port = args.drive && !args.device ? undefined : await findDevicePort(context, root)
  if (port) {
    if (args.drive || (drives.length > 0 && !args.device))
      throw askWhich([`device "${device?.name}"`, ...names])
    return { port, installed: false }
  }

  const wanted = args.drive && (await realpath(args.drive).catch(() => args.drive))
  const [drive, another] = drives.filter(({ path }) => !wanted || path === wanted)
  if (another || (!drive && drives.length > 0)) throw askWhich(names)
  if (!drive) {
    throw new ClawError(
      'no_device',
      'no Pico was found. Plug it in with BOOTSEL held, and mount its drive. If that is in an unusual place, set the plugin\'s "mounts" option.',
    )
  }
  if (!args.file) {
    throw new ClawError(
      'invalid_argument',
      `the Pico at ${drive.path} needs MicroPython first. Download the UF2 for your board from https://micropython.org/download/, and give it as file.`,
    )
  }
  const image = await files.read(args.file, MAX_UF2_BYTES)
  context.progress(PERCENT.copying, PERCENT.done)
  return {
    port: await installMicroPython(drive, image, root, signal, markChanged),
    installed: true,
  }
}

async function flash(
  args: Args,
  context: Context,
  root: string,
  markChanged: () => void,
): Promise<ToolResult> {
  const { port, installed } = await reachMicroPython(args, context, root, markChanged)
  const { uploading, checking, done } = PERCENT
  const backup = await inRawRepl(port, context.signal, (run) =>
    uploadFirmware(run, markChanged, (part) =>
      context.progress(Math.round(uploading + part * (checking - uploading)), done),
    ),
  )
  const { name, version } = await checkFirmware(port, settings.parse({}), {
    ...FIRMWARE,
    mend: 'Check that no boot.py on the board keeps main.py from starting.',
  })
  context.progress(done, done)
  const output = [
    installed && 'Installed MicroPython.',
    !installed && args.file && 'MicroPython was there already, so the UF2 was not used.',
    backup && `The old main.py is on the board as ${backup}.`,
    `${name} ${version} answers on ${port}.`,
  ]
  return {
    success: true,
    output: output.filter(Boolean).join(' '),
    data: {
      firmware: name,
      version,
      port,
      installed_micropython: installed,
      ...(backup && { backup }),
    },
  }
}

export const createFlashTool = (root: string) =>
  defineTool<Args, Context['options']>({
    name: 'pico_flash',
    description:
      "Install claw's firmware on a Raspberry Pi Pico. A board in BOOTSEL mode first gets MicroPython from `file`. An existing main.py is kept as a backup.",
    parameters,
    effect: 'write',
    device: chooseDevice,
    disconnects: true,
    touches({ file }, { device }) {
      if (!device || device.boardType === 'pico')
        return { targets: 'device', files: file ? [file] : [] }
      throw new ClawError('unsupported', `it is a ${device.boardType}, not a pico.`)
    },
    execute: (args, context) =>
      trackChanges((markChanged) => flash(args, context, root, markChanged), { marksAll: true }),
  })
