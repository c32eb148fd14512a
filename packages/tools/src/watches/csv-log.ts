import { formatCsvRow, type GrowingFile } from '@claw/core'

/** Past this much unwritten text, sampling waits for the disk. */
const BACKLOG_CHARACTERS = 2 ** 20

/** A watch's samples as a growing CSV file. A slow disk does not delay the next sample. */
export class CsvLog {
  #backlog: string
  #writing?: Promise<void>
  #failure?: { error: unknown }

  constructor(
    private readonly file: GrowingFile,
    private readonly columns: readonly string[],
  ) {
    this.#backlog = `${formatCsvRow(['time', ...columns, 'error'])}\n`
  }

  get path(): string {
    return this.file.path
  }

  /** Rejects if an earlier row could not be written. */
  async add(time: Date, values: Record<string, unknown>, error?: string): Promise<void> {
    if (this.#failure) throw this.#failure.error
    const cells = [time.toISOString(), ...this.columns.map((name) => values[name]), error]
    this.#backlog += `${formatCsvRow(cells)}\n`
    this.#writing ??= this.#drain()
    if (this.#backlog.length > BACKLOG_CHARACTERS) await this.#writing
  }

  async close(): Promise<void> {
    await this.#writing
    await this.file.close()
    if (this.#failure) throw this.#failure.error
  }

  async #drain(): Promise<void> {
    try {
      while (this.#backlog) {
        const rows = this.#backlog
        this.#backlog = ''
        await this.file.append(rows)
      }
    } catch (error) {
      this.#failure = { error }
    }
    this.#writing = undefined
  }
}
