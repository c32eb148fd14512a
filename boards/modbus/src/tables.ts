export const TABLE_NAMES = ['holding', 'input', 'coil', 'discrete'] as const
export type TableName = (typeof TABLE_NAMES)[number]

interface Table {
  readonly label: string
  readonly bits: boolean
  /** The first digit of its numbers in manuals, as in 40001. */
  readonly prefix: string
  /** Function codes, and the most items that one request carries. */
  readonly read: { code: number; max: number }
  readonly write?: { single: number; multiple: number; max: number }
}

export const TABLES: Record<TableName, Table> = {
  holding: {
    label: 'holding register',
    bits: false,
    prefix: '4',
    read: { code: 3, max: 125 },
    write: { single: 6, multiple: 16, max: 123 },
  },
  input: { label: 'input register', bits: false, prefix: '3', read: { code: 4, max: 125 } },
  coil: {
    label: 'coil',
    bits: true,
    prefix: '0',
    read: { code: 1, max: 2000 },
    write: { single: 5, multiple: 15, max: 1968 },
  },
  discrete: { label: 'discrete input', bits: true, prefix: '1', read: { code: 2, max: 2000 } },
}

export const LAST_REGISTER = 0xffff
export const BROADCAST = 0
export const LAST_UNIT = 255
