// The maps that drivers bring to `register_read` and `register_write`, with their datasheets' names.
import type { Register, RegisterField } from '@claw/core'

type More = Pick<RegisterField, 'values' | 'access' | 'noChangeBit'>

const bits = (name: string, high: number, low: number, more?: More): RegisterField => ({
  name,
  lowBit: low,
  width: high - low + 1,
  ...more,
})

const bit = (name: string, at: number, more?: More) => bits(name, at, at, more)

/** Names for the values from 0 up. */
const named = (names: string): More => ({
  values: Object.fromEntries(names.split(' ').map((name, value) => [name, value])),
})

const READ_ONLY = { access: 'r' } as const
/** Writing 1 starts or resets something. */
const TRIGGER = { noChangeBit: 0 } as const
const ZERO_CLEARS = { noChangeBit: 1 } as const

export const tmp102Registers: Register[] = [
  { name: 'TEMPERATURE', address: 0x00, bytes: 2, ...READ_ONLY },
  {
    name: 'CONFIGURATION',
    address: 0x01,
    bytes: 2,
    fields: [
      bit('OS', 15, TRIGGER),
      bits('R', 14, 13, READ_ONLY),
      bits('F', 12, 11),
      bit('POL', 10),
      bit('TM', 9, named('comparator interrupt')),
      bit('SD', 8),
      bits('CR', 7, 6, named('0.25Hz 1Hz 4Hz 8Hz')),
      bit('AL', 5, READ_ONLY),
      bit('EM', 4),
    ],
  },
  { name: 'TLOW', address: 0x02, bytes: 2 },
  { name: 'THIGH', address: 0x03, bytes: 2 },
]

const OVERSAMPLING = named('skip x1 x2 x4 x8 x16')

export const bmp280Registers: Register[] = [
  { name: 'id', address: 0xd0, ...READ_ONLY },
  { name: 'reset', address: 0xe0, access: 'w' },
  {
    name: 'status',
    address: 0xf3,
    ...READ_ONLY,
    fields: [bit('measuring', 3), bit('im_update', 0)],
  },
  {
    name: 'ctrl_meas',
    address: 0xf4,
    fields: [
      bits('osrs_t', 7, 5, OVERSAMPLING),
      bits('osrs_p', 4, 2, OVERSAMPLING),
      bits('mode', 1, 0, { values: { sleep: 0, forced: 1, normal: 3 } }),
    ],
  },
  {
    name: 'config',
    address: 0xf5,
    fields: [
      bits('t_sb', 7, 5),
      bits('filter', 4, 2, named('off x2 x4 x8 x16')),
      bit('spi3w_en', 0),
    ],
  },
]

export const bme280Registers: Register[] = [
  ...bmp280Registers,
  { name: 'ctrl_hum', address: 0xf2, fields: [bits('osrs_h', 2, 0, OVERSAMPLING)] },
]

const CONVERSION_TIME = named('140us 204us 332us 588us 1100us 2116us 4156us 8244us')

export const ina226Registers: Register[] = [
  {
    name: 'CONFIGURATION',
    address: 0x00,
    fields: [
      bit('RST', 15, TRIGGER),
      bits('AVG', 11, 9, named('x1 x4 x16 x64 x128 x256 x512 x1024')),
      bits('VBUSCT', 8, 6, CONVERSION_TIME),
      bits('VSHCT', 5, 3, CONVERSION_TIME),
      bits('MODE', 2, 0, { values: { off: 0, triggered: 3, continuous: 7 } }),
    ],
  },
  { name: 'SHUNT_VOLTAGE', address: 0x01, ...READ_ONLY },
  { name: 'BUS_VOLTAGE', address: 0x02, ...READ_ONLY },
  { name: 'POWER', address: 0x03, ...READ_ONLY },
  { name: 'CURRENT', address: 0x04, ...READ_ONLY },
  { name: 'CALIBRATION', address: 0x05 },
  {
    name: 'MASK_ENABLE',
    address: 0x06,
    readChanges: true,
    fields: [
      ...['SOL', 'SUL', 'BOL', 'BUL', 'POL', 'CNVR'].map((name, index) => bit(name, 15 - index)),
      ...['AFF', 'CVRF', 'OVF'].map((name, index) => bit(name, 4 - index, READ_ONLY)),
      bit('APOL', 1),
      bit('LEN', 0),
    ],
  },
  { name: 'ALERT_LIMIT', address: 0x07 },
].map((register) => ({ ...register, bytes: 2 }))

export const ds3231Registers: Register[] = [
  {
    name: 'CONTROL',
    address: 0x0e,
    fields: [
      bit('EOSC', 7),
      bit('BBSQW', 6),
      bit('CONV', 5, TRIGGER),
      bits('RS', 4, 3, named('1Hz 1024Hz 4096Hz 8192Hz')),
      bit('INTCN', 2),
      bit('A2IE', 1),
      bit('A1IE', 0),
    ],
  },
  {
    name: 'STATUS',
    address: 0x0f,
    fields: [
      bit('OSF', 7, ZERO_CLEARS),
      bit('EN32kHz', 3),
      bit('BSY', 2, READ_ONLY),
      bit('A2F', 1, ZERO_CLEARS),
      bit('A1F', 0, ZERO_CLEARS),
    ],
  },
  { name: 'AGING_OFFSET', address: 0x10 },
]
