const MAX_NOTICES = 8

/** What happened to a device between calls. Each client that uses it gets each notice once. */
export class Notices {
  readonly #latest: string[] = []
  #count = 0
  #heard = 0

  /** Where a client starts that is new to the device: with what nobody has heard yet. */
  get start(): number {
    return this.#heard
  }

  add(message: string): void {
    if (this.#after(this.#heard).includes(message)) return
    this.#count++
    if (this.#latest.push(message) > MAX_NOTICES) this.#latest.shift()
  }

  /** Moves the listener's place on. */
  takeFor(listener: { heard?: number } = {}): string[] {
    const notices = this.#after(listener.heard ?? this.#heard)
    listener.heard = this.#heard = this.#count
    return notices
  }

  #after(number: number): string[] {
    return number < this.#count ? this.#latest.slice(number - this.#count) : []
  }
}
