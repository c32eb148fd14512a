import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { createFolder } from '@claw/fixtures'
import { publicPackages, root } from '../../../scripts/public-packages.js'

const ISOLATE = join(import.meta.dirname, 'isolate')
const NODE_EXE = join(String(process.env.PLATFORMS_CACHE), 'node-windows/bin/node.exe')
const run = promisify(execFile)

/** Wine's Z: drive is the root folder. */
export const toWindows = (path: string) => `Z:${path.replaceAll('/', '\\')}`

/** Packs the built packages and installs them as npm does on Windows. Returns the folder. */
async function install() {
  const folder = createFolder({ 'package.json': '{ "private": true }' })
  const filters = publicPackages.map(({ manifest }) => `--filter=${manifest.name}`)
  const pnpm = join(root, 'node_modules/.bin/pnpm')
  await run(pnpm, [...filters, 'pack', '--pack-destination', folder], { cwd: root })
  const tarballs = readdirSync(folder).filter((name) => name.endsWith('.tgz'))
  const flags = '--os=win32 --cpu=x64 --ignore-scripts --prefer-offline --no-audit --no-fund'
  await run('npm', ['install', ...flags.split(' '), ...tarballs.map((name) => `./${name}`)], {
    cwd: folder,
  })
  return folder
}

/** A new Windows 10 under Wine, with Node and claw installed. Call `stop` to end it. */
export async function startWindows() {
  const prefix = createFolder()
  const env = {
    ...process.env,
    WINEPREFIX: prefix,
    WINEDEBUG: '-all',
    // Without these, Wine offers to download Mono and Gecko, and writes to the user's menus.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
    CLAW_HOME: toWindows(createFolder()),
    DISPLAY: '',
  }

  /** Node under Wine cannot use a Unix pipe, so its output goes to a file. */
  async function isolated(command: string[], cwd = prefix) {
    const file = join(createFolder(), 'output')
    const [input, output] = [openSync('/dev/null', 'r'), openSync(file, 'a')]
    const child = spawn(ISOLATE, command, { cwd, env, stdio: [input, output, output] })
    for (const fd of [input, output]) closeSync(fd)
    const [status] = await once(child, 'exit')
    return { status, output: readFileSync(file, 'utf8') }
  }

  async function boot() {
    // The server stays for two minutes after its last program, so a killed test run leaves nothing.
    for (const line of ['wineserver -p120', 'wine wineboot -i', 'wine winecfg -v win10']) {
      const { status, output } = await isolated(line.split(' '))
      if (status !== 0) throw new Error(`${line} failed: ${output}`)
    }
  }

  /** Ends the programs of this prefix only. */
  const stop = () => isolated(['wineserver', '-k'])
  const [installed, booted] = await Promise.allSettled([install(), boot()])
  if (installed.status === 'rejected' || booted.status === 'rejected') {
    await stop()
    throw installed.reason ?? booted.reason
  }

  const folder = installed.value
  const bin = toWindows(join(folder, 'node_modules/@claw/cli/bin/claw.js'))
  const node = (args: string[], cwd = createFolder()) => isolated(['wine', NODE_EXE, ...args], cwd)
  return {
    /** Holds `node_modules`, so a script that is placed here can import the packages. */
    folder,
    bin,
    node,
    claw: (line: string, cwd?: string) => node([bin, ...line.split(' ')], cwd),
    /** Makes a pty a COM port, which Windows does not list. */
    plugIn: (name: string, path: string) =>
      symlinkSync(path, join(prefix, 'dosdevices', name.toLowerCase())),
    stop,
  }
}
