import type { JsonSchema, StandardSchema } from './schema.js'

/** Why a value was refused, and where in the input it stands. */
class Refusal extends Error {
  readonly path: (string | number)[] = []
}

export function refuse(message: string): never {
  throw new Refusal(message)
}

/** Parses one member of a table or list, so that a refusal names it. */
export function within<T>(key: string | number, parse: () => T): T {
  try {
    return parse()
  } catch (error) {
    if (error instanceof Refusal) error.path.unshift(key)
    throw error
  }
}

/**
 * One argument or setting: the single spelling that it advertises, and a parser for every spelling
 * that it accepts. Making one costs almost nothing, which keeps a one-shot command quick to start.
 */
export class Field<T> implements StandardSchema<T> {
  constructor(
    readonly json: JsonSchema,
    readonly parse: (value: unknown) => T,
    readonly required = true,
  ) {}

  describe(description: string): Field<T> {
    return new Field({ ...this.json, description }, this.parse, this.required)
  }

  optional(): Field<T | undefined> {
    return new Field(this.json, (value) => (value == null ? undefined : this.parse(value)), false)
  }

  /** `input` stands in for an absent value, and is parsed like one. */
  default(input: unknown): Field<T> {
    return new Field(this.json, (value) => this.parse(value ?? input), false)
  }

  /**
   * Reads `""` as an absent value, since some models and forms fill in every argument. Do not use
   * it where a missing value would silently change what a write sends.
   */
  orEmpty(): Field<T> {
    const parse = (value: unknown) => this.parse(value === '' ? undefined : value)
    return new Field(this.json, parse, this.required)
  }

  /** Checks or converts the parsed value further. */
  map<U>(convert: (value: T, refuse: (why: string) => never) => U): Field<U> {
    return new Field(this.json, (value) => convert(this.parse(value), refuse), this.required)
  }

  get '~standard'(): StandardSchema<T>['~standard'] {
    return {
      version: 1,
      vendor: 'claw',
      jsonSchema: { input: () => this.json },
      validate: (input) => {
        try {
          return { value: this.parse(input) }
        } catch (error) {
          if (error instanceof Refusal) return { issues: [error] }
          throw error
        }
      },
    }
  }
}

/** The value that a field returns. */
export type Parsed<F> = F extends Field<infer T> ? T : never
