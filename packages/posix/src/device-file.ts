import { accessSync, closeSync, constants, fstatSync, openSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import pLimit from 'p-limit'
import { type Fixes, fromErrno } from './errno.js'
import { tryLock, unlock } from './flock.js'

const LOCK_PATIENCE_MS = 2000
const LOCK_RETRY_MS = 5

/**
 * A bus's node in /dev, with the `Driver` that works it while it is open. Its jobs run one at a
 * time, and processes take turns at it.
 */
export class DeviceFile<Driver extends { close(): void }> {
  #open: { fd: number; driver: Driver } | undefined
  readonly #queue = pLimit(1)

  constructor(
    readonly path: string,
    private readonly fixes: Fixes,
    private readonly attach: (fd: number) => Promise<Driver>,
  ) {}

  /** Open, and not unplugged since: the kernel unlinks the node of a device that goes. */
  get isLive(): boolean {
    return this.#open !== undefined && fstatSync(this.#open.fd).nlink > 0
  }

  /** Throws the reason if this user could not open it. */
  locate(): void {
    try {
      accessSync(this.path, constants.R_OK | constants.W_OK)
    } catch (error) {
      throw fromErrno(error, this.path, this.fixes)
    }
  }

  open(): Promise<Driver> {
    return this.#inTurn(async () => {
      if (this.#open) return this.#open.driver
      const fd = openSync(this.path, constants.O_RDWR)
      try {
        this.#open = { fd, driver: await this.attach(fd) }
        return this.#open.driver
      } catch (error) {
        closeSync(fd)
        throw error
      }
    })
  }

  /** Runs `job` after those before it, unless it is cancelled by then. Explains its errno. */
  run<T>(job: (driver: Driver) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#inTurn(() => {
      signal?.throwIfAborted()
      return job(this.#opened().driver)
    })
  }

  /** A Transport's `acquire`: keeps other claw processes off the bus for one tool call. */
  readonly acquire = async (signal: AbortSignal): Promise<() => void> => {
    for (let waitedMs = 0; !tryLock(this.#opened().fd); waitedMs += LOCK_RETRY_MS) {
      if (waitedMs >= LOCK_PATIENCE_MS) {
        throw new ClawError(
          'busy',
          `another process is using ${this.path}. To share it, run "claw serve".`,
        )
      }
      await sleep(LOCK_RETRY_MS, undefined, { signal })
    }
    return () => {
      if (this.#open) unlock(this.#open.fd)
    }
  }

  /** Takes its turn too, so that no job is left with a number that another file may get. */
  close(): Promise<void> {
    return this.#inTurn(() => {
      if (!this.#open) return
      const { fd, driver } = this.#open
      this.#open = undefined
      closeSync(fd)
      driver.close()
    })
  }

  #opened() {
    if (!this.#open)
      throw new ClawError('disconnected', `${this.path} is not open.`, { changed: false })
    return this.#open
  }

  #inTurn<T>(job: () => T | Promise<T>): Promise<T> {
    return this.#queue(async () => {
      try {
        return await job()
      } catch (error) {
        throw fromErrno(error, this.path, this.fixes)
      }
    })
  }
}
