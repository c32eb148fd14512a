import { setTimeout as sleep } from 'node:timers/promises'
import type { Level } from '@claw/core'
import { openPort, type Port } from '@claw/serial'
import fc from 'fast-check'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'

type Awaitable<T> = T | Promise<T>

/** A running firmware, and the world around its pins. Pins are the numbers that requests carry. */
export interface FirmwareTarget {
  /** The name in its INFO. */
  name: string
  /** Runs once the suite starts. The suite has the port to itself until it ends. */
  port(): Awaitable<string>
  /** Two outputs with PWM. `observe` sees both. */
  output: number
  otherOutput: number
  input: number
  /** A pin that the firmware must refuse. */
  protectedPin: number
  analogInput: number
  observe(pin: number): Awaitable<Level>
  /** Holds `input` at a level. */
  drive(level: Level): Awaitable<unknown>
  /** Puts a voltage on `analogInput`. */
  apply(volts: number): Awaitable<unknown>
  /** Restarts the firmware, and leaves the port open. */
  reset(): Awaitable<unknown>
}

const PATIENCE = { timeout: 60_000, interval: 5 }

/** docs/reference/firmware-protocol.md, checked on the bare port with none of claw's own host code. */
export function firmwareConformance(target: FirmwareTarget): void {
  const { output, otherOutput, input, observe } = target
  let port: Port
  let heard = ''
  let info: Record<string, string>

  const send = (text: string) => port.write(Buffer.from(text, 'latin1'), { timeoutMs: 60_000 })
  const nextLine = () =>
    vi.waitFor(() => {
      const [whole, line] = /^[\r\n]*([^\r\n]+)[\r\n]/.exec(heard) ?? []
      if (!whole) throw new Error(`no whole line in ${JSON.stringify(heard)}`)
      heard = heard.slice(whole.length)
      return line
    }, PATIENCE)
  const ask = async (request: string) => send(`${request}\n`).then(nextLine)
  const fields = (line: string) =>
    Object.fromEntries(
      line
        .split(' ')
        .slice(1)
        .map((field) => field.split('=')),
    )
  const status = async () => ({ tripped: '', guarded: '', pwm: '', ...fields(await ask('STATUS')) })
  const settles = (pin: number, level: Level) =>
    vi.waitFor(async () => expect(await observe(pin)).toBe(level), PATIENCE)
  async function accept(...requests: string[]) {
    for (const request of requests) expect(await ask(request), request).toBe('OK')
  }
  async function skipTo(wanted: string) {
    while ((await nextLine()) !== wanted);
  }

  describe(`${target.name} keeps to the firmware protocol`, () => {
    beforeAll(async () => {
      port = await openPort(await target.port(), {
        onData: (chunk) => (heard += chunk.toString('latin1')),
      })
      await vi.waitFor(
        async () => {
          await send('PING\n')
          expect(heard).toContain('PONG')
        },
        { ...PATIENCE, interval: 250 },
      )
      await send('ECHO 1\n').then(() => skipTo('ECHO 1'))
      info = fields(await ask('INFO'))
    })
    beforeEach(async () => {
      await send('~\nECHO 2\n').then(() => skipTo('ECHO 2'))
      for (const pin of [output, otherOutput])
        await accept(`SAFE_CANCEL ${pin}`, `GPIO_WRITE ${pin} 0`)
      await status()
    })
    afterAll(() => port.close())

    test('the four basic requests have exactly their replies', async () => {
      expect(await ask('PING')).toBe('PONG')
      for (const level of [1, 0] as const) {
        await accept(`GPIO_WRITE ${output} ${level}`)
        expect(await observe(output)).toBe(level)
        expect(await ask(`GPIO_READ ${output}`)).toBe(`VALUE ${level}`)
        expect(await observe(output)).toBe(level)
        await target.drive(level)
        expect(await ask(`GPIO_READ ${input}`)).toBe(`VALUE ${level}`)
      }
      await target.apply(3.14)
      const reply = await ask(`ADC_READ ${target.analogInput}`)
      expect(reply).toMatch(/^VALUE \d\.\d+$/)
      expect(Number(reply.slice('VALUE '.length))).toBeCloseTo(3.14, 2)
    })

    test('INFO names the firmware and all that it has', () => {
      expect(info).toMatchObject({ protocol: '1', name: target.name })
      expect(info.has.split(',').sort()).toEqual(['edges', 'pull', 'release', 'safe'])
    })

    test('a request may end in CR or CRLF, come in pieces, or follow empty lines', async () => {
      for (const piece of ['PING\r', '\n\nEC', 'HO 99', '9999999\r\n', 'ECHO 0\n'])
        await send(piece).then(() => sleep(20))
      expect([await nextLine(), await nextLine(), await nextLine()]).toEqual([
        'PONG',
        'ECHO 999999999',
        'ECHO 0',
      ])
    })

    test('a bad request gets one ERR with its reason, and changes nothing', async () => {
      const write = `GPIO_WRITE ${output}`
      const reasons = {
        unknown: ['BLINK', `gpio_write ${output} 1`, 'PINGPING', 'PIN'],
        syntax: [
          ...[
            '',
            ' 1 1',
            '  1',
            ' 1 ',
            ' -1',
            ' 1.0',
            ' 0x1',
            ' high',
            ' 1PING',
            ' 1\0',
            ' \xb11',
            ' 4294967297',
          ].map((rest) => write + rest),
          `${write} 1${' '.repeat(Number(info.line ?? 63))}`,
          `${'#'.repeat(Number(info.line ?? 63) + 1)}${write} 1`,
          `GPIO_PULL ${output} SIDEWAYS`,
          'PING 1',
        ],
        range: [
          `${write} 2`,
          `PWM_SET ${output} 1000 65536`,
          `PWM_SET ${output} 0 1`,
          `PWM_SET ${output} 999999999 1`,
          `SAFE ${output} 2 1`,
          `SAFE ${output} 1 0`,
          `SAFE ${output} 1 600001`,
        ],
        pin: [
          `GPIO_WRITE ${target.protectedPin} 1`,
          `SAFE ${target.protectedPin} 1 1`,
          'GPIO_READ 255',
          `GPIO_WRITE ${256 + output} 1`,
          'ADC_READ 99',
        ],
      }
      for (const [reason, requests] of Object.entries(reasons)) {
        for (const request of requests) {
          expect(await ask(request), request.slice(0, 40)).toMatch(new RegExp(`^ERR ${reason}\\b`))
        }
      }
      expect(await ask('PING')).toBe('PONG')
      expect(await observe(output)).toBe(0)
      expect(await status()).toMatchObject({ guarded: '', pwm: '' })
    })

    test('any noise inside a request makes it one ERR', async () => {
      // Ctrl-C is how a MicroPython board is handed back to its owner.
      const byte = fc
        .integer({ min: 0, max: 255 })
        .filter((code) => !'\x03\r\n0123456789'.includes(String.fromCharCode(code)))
      const request = `GPIO_WRITE ${output} 1`
      const noisy = fc.asyncProperty(
        fc.array(byte, { minLength: 1, maxLength: 20 }),
        fc.nat(request.length),
        async (noise, at) => {
          expect(
            await ask(request.slice(0, at) + String.fromCharCode(...noise) + request.slice(at)),
          ).toMatch(/^ERR (syntax|unknown)\b/)
        },
      )
      await fc.assert(noisy, { numRuns: 50 })
      expect(await ask('PING')).toBe('PONG')
      expect(await observe(output)).toBe(0)
    })

    test('a pull leaves an output driven, and a released pin follows the outside', async () => {
      await accept(`GPIO_WRITE ${output} 1`, `GPIO_PULL ${output} DOWN`)
      expect(await observe(output)).toBe(1)
      await accept(`GPIO_PULL ${output} NONE`, `GPIO_WRITE ${input} 0`, `GPIO_RELEASE ${input}`)
      await target.drive(1)
      expect(await ask(`GPIO_READ ${input}`)).toBe('VALUE 1')
    })

    test('edges between two requests are counted', async () => {
      const count = async () => (await ask(`GPIO_EDGES ${input}`)).split(' ').slice(1).map(Number)
      await target.drive(0)
      await ask('PING')
      await count()
      const [rises, falls] = await count()
      for (const level of [1, 0, 1] as const) {
        await target.drive(level)
        await ask('PING')
      }
      await vi.waitFor(
        async () => expect(await count()).toEqual([rises + 2, falls + 1, 1]),
        PATIENCE,
      )
    })

    test('PWM gives what was set, is listed, and ends with a write or a release', async () => {
      for (const ending of [`GPIO_WRITE ${output} 0`, `GPIO_RELEASE ${output}`]) {
        const [word, hz, duty] = (await ask(`PWM_SET ${output} 1000 16384`)).split(' ')
        expect([word, Math.round(Number(hz)), Math.round(Number(duty) / 655.35)]).toEqual([
          'PWM',
          1000,
          25,
        ])
        await ask(`GPIO_READ ${output}`)
        expect((await status()).pwm).toBe(String(output))
        await accept(ending)
        expect((await status()).pwm).toBe('')
      }
    })

    test('a guard drives nothing until it runs out, and then only its own pin, once', async () => {
      await accept(`GPIO_WRITE ${otherOutput} 1`, `SAFE ${output} 1 600000`)
      expect(await observe(output)).toBe(0)
      expect(await status()).toMatchObject({ guarded: String(output), tripped: '' })
      await accept(`SAFE ${output} 1 20`)
      await settles(output, 1)
      expect(await observe(otherOutput)).toBe(1)
      expect(await status()).toMatchObject({ guarded: '', tripped: String(output) })
      expect((await status()).tripped).toBe('')
    })

    test('a renewed or cancelled guard outlasts its first time', async () => {
      for (const next of [`SAFE ${output} 1 600000`, `SAFE_CANCEL ${output}`]) {
        // The other pin's guard is the firmware's own clock.
        await accept(`GPIO_WRITE ${otherOutput} 0`)
        await send(`SAFE ${output} 1 500\n${next}\n`)
        expect([await nextLine(), await nextLine()]).toEqual(['OK', 'OK'])
        await accept(`SAFE ${otherOutput} 1 600`)
        await settles(otherOutput, 1)
        expect(await observe(output)).toBe(0)
      }
    })

    test('neither noise nor other requests feed a guard, and its trip ends PWM', async () => {
      await ask(`PWM_SET ${output} 1000 65535`)
      await accept(`SAFE ${output} 0 1000`)
      await vi.waitFor(async () => {
        for (const request of [
          'PING',
          `SAFE ${output} 0 1000~`,
          `SAFE ${output} 0`,
          `SAFE ${otherOutput} 0 9000`,
        ])
          await ask(request)
        expect(await status()).toMatchObject({ tripped: String(output), pwm: '' })
      }, PATIENCE)
      expect(await observe(output)).toBe(0)
    })

    test('a guard trips while half a line is waiting', async () => {
      await send(`SAFE ${output} 1 200\nGPIO_WRITE ${output}`)
      await settles(output, 1)
    })

    test('a reset says BOOT, is in one STATUS, and forgets guards and PWM', async () => {
      await accept(`SAFE ${output} 0 600000`)
      await ask(`PWM_SET ${output} 1000 100`)
      await target.reset()
      await skipTo('BOOT')
      expect(await status()).toMatchObject({ reset: '1', guarded: '', tripped: '', pwm: '' })
      expect((await status()).reset).toBe('0')
    })
  })
}
