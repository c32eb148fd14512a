import { join } from 'node:path'
import type { Level } from '@claw/core'
import { createFolder, createPty } from '@claw/fixtures'
import { openPort } from '@claw/serial'
import { startRenode } from './renode.js'

export const FIRMWARE = join(import.meta.dirname, '../../../boards/nucleo-f401re/firmware')
export const IMAGE = join(FIRMWARE, 'firmware.bin')

const GPIO = { base: 0x4002_0000, stride: 0x400, MODER: 0, PUPDR: 0x0c, IDR: 0x10 }
const MODES = ['input', 'output', 'alternate', 'analog'] as const
const PULLS = ['none', 'up', 'down'] as const
const DUTY_SAMPLES = 40

/** One of the chip's own pins, such as PA5. */
function parsePad(pad: string) {
  const port = GPIO.base + GPIO.stride * 'ABC'.indexOf(pad.charAt(1))
  return { port, bit: Number(pad.slice(2)), model: `gpioPort${pad.charAt(1)}` }
}

/** An image on an emulated STM32F401, behind a pty that stands for the ST-LINK's port. */
export async function startNucleo(image = IMAGE) {
  const { run, close } = startRenode()
  const usart = join(createFolder(), 'usart2')
  await run(
    'mach create',
    'logLevel 3',
    `machine LoadPlatformDescription @${join(import.meta.dirname, 'nucleo-f401re.repl')}`,
    `emulation CreateUartPtyTerminal "stLink" "${usart}"`,
    'connector Connect usart2 stLink',
    `sysbus LoadBinary @${image} 0x08000000`,
  )
  const usb = createPty()
  let onBoot = () => {}
  let heard = ''
  const wire = await openPort(usart, {
    onData(chunk) {
      void usb.write(chunk)
      heard = heard.slice(-4) + chunk
      if (heard.includes('BOOT\n')) onBoot()
    },
  })
  let sending = Promise.resolve()
  usb.onData((chunk) => {
    sending = sending.then(() => wire.write(chunk, { timeoutMs: 60_000 }))
  })

  /** Runs these commands, and waits for the firmware to start. */
  const boot = async (...commands: string[]) => {
    await Promise.all([new Promise<void>((resolve) => (onBoot = resolve)), run(...commands)])
  }
  const read = async (address: number) => Number(await run(`sysbus ReadDoubleWord ${address}`))
  async function field(pad: string, register: 'MODER' | 'PUPDR') {
    const { port, bit } = parsePad(pad)
    return ((await read(port + GPIO[register])) >>> (2 * bit)) & 3
  }
  const mode = async (pad: string) => MODES[await field(pad, 'MODER')]
  /** Renode puts a written level on an input too, where the chip would drive nothing. */
  const isDriven = async (pad: string) => ['output', 'alternate'].includes(`${await mode(pad)}`)

  await boot('start')
  return {
    /** For the config's `port`. */
    port: usb.path,
    run,
    boot,
    read,
    mode,
    pull: async (pad: string) => PULLS[await field(pad, 'PUPDR')],
    /** The level that the chip drives. A pad that it lets go counts as low. */
    async level(pad: string): Promise<Level> {
      const { port, bit } = parsePad(pad)
      return (await isDriven(pad)) && ((await read(port + GPIO.IDR)) >>> bit) & 1 ? 1 : 0
    },
    isLedLit: async () =>
      (await isDriven('PA5')) && `${await run('gpioPortA.ld2 State')}` === 'True',
    /** Samples a pad through one period of emulated time, once a whole period has passed. */
    async duty(pad: string, hz = 1000): Promise<number> {
      if (!(await isDriven(pad))) return 0
      const { port, bit } = parsePad(pad)
      const wait = (periods: number) => `emulation RunFor "${(periods / hz).toFixed(7)}"`
      const sample = `${wait(1 / DUTY_SAMPLES)}; sysbus ReadDoubleWord ${port + GPIO.IDR}`
      const samples = await run('pause', wait(1), ...Array(DUTY_SAMPLES).fill(sample), 'start')
      return samples.filter((idr) => (Number(idr) >>> bit) & 1).length / DUTY_SAMPLES
    },
    drive(pad: string, level: Level) {
      const { model, bit } = parsePad(pad)
      return run(`${model} OnGPIO ${bit} ${level === 1}`)
    },
    /** Puts a voltage on one of the converter's channels, for its next conversion. */
    apply: (channel: number, volts: number) =>
      run(`adc1 FeedSample ${Math.round((volts / 3.3) * 4095)} ${channel} 1`),
    /** Presses the reset button, with the port left open. */
    reset: () => boot('machine RequestReset'),
    /** Pulls the cable of a board that has a supply of its own. */
    unplug: usb.unplug,
    plugIn: usb.replug,
    async close() {
      usb.close()
      await wire.close()
      await close()
    },
  }
}
