import { ClawError, printable } from '@claw/core'
import { openExchange } from '@claw/serial'

const [CTRL_A, CTRL_B, CTRL_C, CTRL_D] = ['\x01', '\x02', '\x03', '\x04']
const BANNER = /raw REPL; CTRL-B to exit\r?\n>/
/** OK, then what the code printed and what it raised, each ended by Ctrl-D. */
const RESULT = new RegExp(`OK([^${CTRL_D}]*)${CTRL_D}([^${CTRL_D}]*)${CTRL_D}>`)
const ENTRY_ATTEMPTS = 10
const ENTRY_MS = 500
const RUN_MS = 10_000

/** Runs Python on the board, and returns what it printed. Keep the code to a few hundred bytes. */
export type Run = (code: string) => Promise<string>

/** Stops the board's program, does `work` in MicroPython's raw REPL, and starts main.py afresh. */
export async function inRawRepl<T>(
  path: string,
  signal: AbortSignal,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { port, request, close } = await openExchange(path)

  /** The match, or nothing if the board was silent or sent only other text. */
  async function exchange(text: string, reply: RegExp, timeoutMs: number) {
    const match = (received: Buffer) => reply.exec(received.toString('latin1'))
    const isComplete = (received: Buffer) => match(received) !== null
    try {
      return match(await request(Buffer.from(text), { isComplete, timeoutMs, signal }))
    } catch (error) {
      if (['timeout', 'protocol'].includes(ClawError.from(error).code)) return undefined
      throw error
    }
  }

  async function enter() {
    for (let attempt = 0; attempt < ENTRY_ATTEMPTS; attempt++) {
      // Sent by itself, since a request waits for silence, and the program may never stop printing.
      await request(Buffer.from(CTRL_C + CTRL_C), { timeoutMs: ENTRY_MS, signal })
      if (await exchange(`\r${CTRL_A}`, BANNER, ENTRY_MS)) return
    }
    throw new ClawError(
      'timeout',
      `no MicroPython prompt on ${path}. Plug the board in with BOOTSEL held, and give a MicroPython UF2 as file.`,
      { changed: false },
    )
  }

  async function run(code: string) {
    const [, printed, raised] = (await exchange(code + CTRL_D, RESULT, RUN_MS)) ?? []
    if (printed === undefined) {
      throw new ClawError(
        'timeout',
        'MicroPython stopped answering. Plug the board in again, and repeat.',
      )
    }
    if (!raised) return printed.trim()
    throw new ClawError(
      'protocol',
      `MicroPython raised ${printable(raised.trim().split('\n').at(-1) ?? '')}`,
    )
  }

  try {
    await enter()
    try {
      return await work(run)
    } finally {
      // A soft reset runs main.py only from the ordinary REPL. It keeps the USB port open.
      if (port.isOpen) await port.write(Buffer.from(CTRL_B + CTRL_D))
    }
  } finally {
    await close()
  }
}
