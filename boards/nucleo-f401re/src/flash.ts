import { resolve } from 'node:path'
import {
  arg,
  type Bench,
  ClawError,
  defineTool,
  type Parsed,
  printable,
  type ToolContext,
  type ToolResult,
  trackChanges,
} from '@claw/core'
import { checkFirmware } from '@claw/line-protocol'
import { findPort } from '@claw/serial'
import { withFirstOutput } from './first-output.js'
import { MAX_FILE_BYTES, readOwnImage, toImage, versionOf } from './image.js'
import { BOARD_TYPE, FIRMWARE, settings } from './model.js'
import { program } from './programming.js'
import { findDrive } from './st-link.js'

const STEPS = { programming: 1, checking: 2, done: 3 }
const RETRY = 'Plug the board in again, and repeat.'

const parameters = arg.object({
  file: arg
    .string()
    .optional()
    .describe("An ELF, HEX or .bin to flash in place of claw's firmware"),
  device: arg.string().optional().describe('Which Nucleo, if there are several'),
})

type Args = Parsed<typeof parameters>

function chooseDevice({ device }: Args, bench: Bench): string {
  if (device) return device
  const [only, ...others] = bench.devices().filter(({ boardType }) => boardType === BOARD_TYPE)
  if (!only) {
    throw new ClawError('no_device', 'no Nucleo was found. Plug it in, with a cable for data.')
  }
  if (others.length === 0) return only.name
  const names = [only, ...others].map(({ name }) => `device "${name}"`)
  throw new ClawError('ambiguous_device', `say which Nucleo to flash: ${names.join(' or ')}.`)
}

/** An answer alone proves nothing: the firmware from before the copy would give one too. */
async function requireRunning(version: string, port: string): Promise<void> {
  const running = await checkFirmware(port, settings.parse({}), { ...FIRMWARE, mend: RETRY })
  if (running.version === version) return
  throw new ClawError('verify_failed', `the board still runs its old firmware. ${RETRY}`)
}

async function flash(
  { file }: Args,
  {
    device,
    files,
    options,
    configFolder = '',
    progress,
    signal,
  }: ToolContext<{ mounts?: string[] }>,
  root: string,
  markChanged: () => void,
): Promise<ToolResult> {
  const image = file
    ? await toImage(await files.read(file, MAX_FILE_BYTES), file, signal)
    : await readOwnImage()
  const { path, serial_number } = (device?.details ?? {}) as Record<string, string | undefined>
  // A path may have passed to another board since it was seen.
  const port = await findPort(serial_number ? { serial_number } : { port: path }, root)

  progress(STEPS.programming, STEPS.done)
  const mounts = options.mounts?.map((mount) => resolve(configFolder, mount))
  const version = versionOf(image)
  const copy = () => program(image, () => findDrive(port, mounts, root), signal, markChanged)
  const { result: taken, printed } = version
    ? { result: await copy(), printed: '' }
    : await withFirstOutput(port.path, copy)
  progress(STEPS.checking, STEPS.done)
  if (version) await requireRunning(version, port.path)
  else if (!taken) {
    throw new ClawError(
      'timeout',
      `${file} was copied, but the drive never showed that the ST-LINK took it. Plug the board in again, and see what it runs.`,
    )
  }
  progress(STEPS.done, STEPS.done)

  const data = { bytes: image.length, port: port.path }
  const heard =
    printed && `\nThe board printed this during and after flashing:\n${printable(printed)}`
  return version
    ? {
        success: true,
        output: `${FIRMWARE.name} ${version} answers on ${port.path}.`,
        data: { ...data, firmware: FIRMWARE.name, version },
      }
    : {
        success: true,
        output: `The ST-LINK took ${file} (${image.length} bytes) and reported no failure. Whether it runs was not checked: serial_read shows what it prints.${heard}`,
        data: { ...data, firmware: null, ...(printed && { printed }) },
      }
}

export const createFlashTool = (root: string) =>
  defineTool<Args, { mounts?: string[] }>({
    name: 'nucleo_flash',
    description:
      "Install claw's firmware, or the program in `file`, on a Nucleo-F401RE through its USB drive. The program on the board is lost.",
    parameters,
    effect: 'write',
    device: chooseDevice,
    disconnects: true,
    touches({ file }, { device }) {
      if (device?.boardType === BOARD_TYPE) return { targets: 'device', files: file ? [file] : [] }
      throw new ClawError('unsupported', `it is a ${device?.boardType}, not a ${BOARD_TYPE}.`)
    },
    execute: (args, context) =>
      trackChanges((markChanged) => flash(args, context, root, markChanged), { marksAll: true }),
  })
