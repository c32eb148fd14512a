// What a probe reaches and QEMU lacks: a Cortex-M4's debug registers (Armv7-M Architecture
// Reference Manual, C1) and an STM32F401's flash controller (RM0368). The rest goes to QEMU.
import { setTimeout as sleep } from 'node:timers/promises'
import { RemoteClient } from '../../../boards/gdb/src/remote/client.js'
import { readRegisterNumbers } from '../../../boards/gdb/src/remote/description.js'
import { wordToHex } from '../../../boards/gdb/src/remote/packet.js'
import { openPortLink } from '../../../boards/gdb/src/remote/port-link.js'
import { RemoteTarget } from '../../../boards/gdb/src/remote/remote-target.js'
import type { Bus } from './jtag-port.js'

const [AIRCR, DFSR, DHCSR, DCRSR] = [0xe000_ed0c, 0xe000_ed30, 0xe000_edf0, 0xe000_edf4]
const [DCRDR, DEMCR, FP_CTRL, FP_COMP] = [0xe000_edf8, 0xe000_edfc, 0xe000_2000, 0xe000_2008]
const [FLASH_KEYR, FLASH_SR, FLASH_CR, FLASH_OPTCR] = [
  0x4002_3c04, 0x4002_3c0c, 0x4002_3c10, 0x4002_3c14,
]
const [DBGMCU_IDCODE, FLASH_SIZE] = [0xe004_2000, 0x1fff_7a20]
const [HALTED, BKPT, VCATCH] = [1, 2, 8]
const [XPSR, MSP, PSP, QEMU_XPSR] = [16, 17, 18, 25]
const [FLASH, SECTOR_BYTES, SPARE_RAM] = [0x0800_0000, 0x4000, 0x2001_0000]
const MRS_R0_PSP = Buffer.from('eff30980', 'hex')

const isMissingInQemu = (address: number) =>
  address >= 0xe000_0000 && (address < 0xe000_e000 || address >= 0xe000_ef00)

export class DebugUnit implements Bus {
  isRunning = false
  readonly #client = new RemoteClient(60_000)
  #qemu!: RemoteTarget
  #signal = 0
  #wasReset = false
  readonly #registers = new Map([
    [FLASH_SR, 0],
    [FLASH_CR, 2 ** 31],
    [FLASH_OPTCR, 0x0fff_aaed],
    [FLASH_SIZE, 512 << 16],
    [DBGMCU_IDCODE, 0x1000_6433],
    [FP_CTRL, 0x60],
    ...[DHCSR, DFSR, DCRDR, DEMCR].map((address) => [address, 0] as const),
  ])

  /** The comparators that are in use. */
  readonly breakpoints = new Map<number, number>()

  async connect(server: string): Promise<void> {
    this.#client.onStop = (signal) => {
      if (this.isRunning && signal === 5) this.#note(BKPT)
      this.#signal = signal
      this.isRunning = false
    }
    await this.#client.open((listener) => openPortLink(`tcp://${server}`, undefined, listener))
    await this.#client.negotiate()
    this.#qemu = new RemoteTarget(this.#client, await readRegisterNumbers(this.#client))
    await this.#resume()
  }

  close = () => this.#client.close()

  async read(address: number, len: number): Promise<number> {
    const word = address - (address % 4)
    const stored = this.#registers.get(word)
    if (word === DHCSR) {
      const state = (this.isRunning ? 1 << 24 : (1 << 17) | 2) | (Number(this.#wasReset) << 25)
      this.#wasReset = false
      return ((stored ?? 0) & 15) | (1 << 16) | state
    }
    if (stored !== undefined || isMissingInQemu(word)) return stored ?? 0
    const bytes = await this.#paused(() => this.#qemu.read(address, len))
    return bytes.readUIntLE(0, len) << (8 * (address % 4))
  }

  async write(address: number, len: number, value: number): Promise<void> {
    const registers = this.#registers
    if ([DHCSR, DCRDR, DEMCR, FLASH_CR].includes(address))
      registers.set(address, value & ~(address === FLASH_CR ? 1 << 16 : 0))
    if (address === DHCSR) await this.#control(value)
    else if (address === DCRSR) await this.#transfer(value & 0x7f, Boolean(value & (1 << 16)))
    else if (address === DFSR) registers.set(DFSR, (registers.get(DFSR) ?? 0) & ~value)
    else if (address === FP_CTRL) registers.set(FP_CTRL, 0x60 | (value & 1))
    else if (address === AIRCR && value & 5) await this.#reset()
    else if (address === FLASH_KEYR && value === 0xcdef_89ab) registers.set(FLASH_CR, 0)
    else if (address === FLASH_CR && value & (1 << 16)) await this.#erase((value >> 3) & 15)
    else if (address >= FP_COMP && address < FP_COMP + 24) await this.#compare(address, value)
    else if (!registers.has(address) && !isMissingInQemu(address)) {
      const bytes = Buffer.from(wordToHex(value >>> (8 * (address % 4))), 'hex').subarray(0, len)
      await this.#paused(() => this.#qemu.write(address, bytes))
    }
  }

  #note(reason: number): void {
    this.#registers.set(DFSR, (this.#registers.get(DFSR) ?? 0) | reason)
  }

  async #resume(): Promise<void> {
    this.isRunning = true
    await this.#client.post('c')
  }

  /** A probe reads a running chip, and QEMU's stub cannot. */
  async #paused<T>(work: () => Promise<T>): Promise<T> {
    if (!this.isRunning) return work()
    await this.#client.interrupt()
    const wasInterrupted = this.#signal === 2
    return work().finally(() => (wasInterrupted ? this.#resume() : undefined))
  }

  async #control(dhcsr: number): Promise<void> {
    const [halts, steps] = [dhcsr & 2, dhcsr & 4]
    if (Boolean(halts) !== this.isRunning) return
    if (!halts && !steps) return this.#resume()
    await (halts ? this.#client.interrupt() : this.#client.requestStop('s'))
    this.#note(HALTED)
  }

  async #get(number: number): Promise<number> {
    return Buffer.from(await this.#client.request(`p${number.toString(16)}`), 'hex').readUInt32LE()
  }

  async #set(number: number, value: number): Promise<void> {
    await this.#client.request(`P${number.toString(16)}=${wordToHex(value)}`)
  }

  async #transfer(selector: number, isWrite: boolean): Promise<void> {
    const number = selector < XPSR ? selector : { [XPSR]: QEMU_XPSR, [MSP]: 13 }[selector]
    if (number === undefined) this.#registers.set(DCRDR, selector === PSP ? await this.#psp() : 0)
    else if (isWrite) await this.#set(number, this.#registers.get(DCRDR) ?? 0)
    else this.#registers.set(DCRDR, await this.#get(number))
  }

  /** QEMU's stub has no psp, so the core runs one instruction that reads it. */
  async #psp(): Promise<number> {
    const [r0, pc] = [await this.#get(0), await this.#get(15)]
    await this.#qemu.write(SPARE_RAM, MRS_R0_PSP)
    await this.#set(15, SPARE_RAM)
    await this.#client.requestStop('s')
    const psp = await this.#get(0)
    await this.#set(0, r0)
    await this.#set(15, pc)
    return psp
  }

  async #reset(): Promise<void> {
    if (this.isRunning) await this.#client.interrupt()
    // QEMU resets a little later, and a reset clears r0.
    await this.#set(0, 1)
    await this.#client.monitor('system_reset')
    while ((await this.#get(0)) !== 0) await sleep(5)
    this.#wasReset = true
    if ((this.#registers.get(DEMCR) ?? 0) & 1) this.#note(VCATCH)
    else await this.#resume()
  }

  /** Only the first four sectors have this size, which is enough for the test firmware. */
  #erase(sector: number): Promise<void> {
    return this.#qemu.write(FLASH + sector * SECTOR_BYTES, Buffer.alloc(SECTOR_BYTES, 0xff))
  }

  #compare(comparator: number, value: number): Promise<void> {
    return this.#paused(async () => {
      const before = this.breakpoints.get(comparator)
      if (before !== undefined) await this.#qemu.removeBreakpoint(before)
      this.breakpoints.delete(comparator)
      if (!(value & 1)) return
      const address = (value & 0x1fff_fffc) | (value >>> 30 === 2 ? 2 : 0)
      this.breakpoints.set(comparator, address)
      await this.#qemu.insertBreakpoint(address)
    })
  }
}
