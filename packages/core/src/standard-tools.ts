import type { Capability } from './capabilities.js'
import type { Level, LineSettings } from './commands.js'
import type { DeviceInfo } from './device-info.js'
import type { ToolResult } from './result.js'

type Numeric = number | string
type Bytes = string | Uint8Array | readonly Numeric[]
type OnDevice = { device?: string }
type Writes = OnDevice & { confirm: true }
type MayWrite = OnDevice & { confirm?: boolean }
type Register = { addr: Numeric; register?: Numeric; register_bytes?: 1 | 2 }
type Memory = {
  name?: string
  chip?: string
  addr?: Numeric
  offset?: Numeric
  speed?: Numeric
  size?: Numeric
  format?: 'raw' | 'ihex' | 'srec' | 'elf' | 'uf2'
  base?: Numeric
  background?: boolean
}

type SerialWait = {
  len?: Numeric
  until?: string | readonly string[]
  until_regex?: string
  until_hex?: Bytes
  timestamps?: boolean
  file?: string
  overwrite?: boolean
  idle_ms?: Numeric
  timeout_ms?: Numeric
  cursor?: Numeric
  baud?: Numeric
  data_bits?: LineSettings['dataBits']
  parity?: LineSettings['parity']
  stop_bits?: LineSettings['stopBits']
  flow_control?: LineSettings['flowControl']
}

type SerialReply = {
  text?: string
  hex?: string
  stop: string
  matched?: string
  cursor: number
  lost: number
  lines?: { cursor: number; time: string | null }[]
  file?: string
  len?: number
  sha256?: string
}

type SerialMatch = {
  cursor: number
  line: string
  time?: string | null
  before?: string[]
  after?: string[]
}

type DeviceEntry = {
  name: string
  board_type: string
  capabilities: Capability[]
  state: DeviceInfo['state']
  [detail: string]: unknown
}

type JobStatus = {
  job: string
  tool: string
  devices: string[]
  state: 'running' | 'done' | 'failed' | 'cancelled'
  progress?: { done: number; total?: number }
  result?: ToolResult
  /** A watch's. */
  values?: Record<string, { count: number; min: number; max: number; mean: number; last: number }>
  triggered?: { value: string; reading: number; time: string }
  [detail: string]: unknown
}

/** The arguments and `data` of each standard tool, which type `claw.call`. */
export interface StandardTools {
  device_list: { args: Record<string, never>; data: { devices: DeviceEntry[] } }
  device_status: { args: OnDevice; data: DeviceEntry & { healthy: boolean } }
  device_stop: { args: OnDevice; data: { stopped: string[] } }
  batch: {
    args: {
      steps: readonly ({ tool: string; args?: object } | { delay_ms: Numeric })[]
      finally?: readonly ({ tool: string; args?: object } | { delay_ms: Numeric })[]
      repeat?: Numeric
      background?: boolean
      confirm?: boolean
    }
    data: { results: ToolResult[]; job?: string }
  }
  job_status: {
    args: { job?: string; wait_ms?: Numeric }
    data: Partial<JobStatus> & { jobs?: JobStatus[] }
  }
  job_cancel: { args: { job: string }; data: JobStatus }
  watch_start: {
    args: {
      calls: readonly { tool: string; args?: object; name?: string }[]
      every_ms: Numeric
      for_ms?: Numeric
      file?: string
      overwrite?: boolean
      until?: { value: string; above?: Numeric; below?: Numeric }
      stop?: readonly string[]
    }
    data: { job: string; file?: string }
  }
  device_lock: {
    args: { devices?: readonly string[]; ttl_ms?: Numeric; wait_ms?: Numeric }
    data: { lock: string; devices: string[]; holder: string; since: string; expires: string }
  }
  device_unlock: { args: { lock?: string }; data: { devices: string[] } }
  i2c_scan: {
    args: OnDevice & { method?: 'auto' | 'read' }
    data: { addresses: number[]; busy: number[] }
  }
  i2c_read: { args: MayWrite & Register & { len?: Numeric }; data: { hex: string } }
  i2c_write: {
    args: Writes & Register & { data: Bytes; mask?: Bytes; verify?: boolean }
    data: { written: number; before?: string; after?: string }
  }
  register_read: {
    args: MayWrite & { name?: string; registers?: string | readonly string[] }
    data: {
      registers: Record<string, { value: number; fields: Record<string, number | string> }>
      skipped?: string[]
      groups?: string[]
    }
  }
  register_write: {
    args: Writes & {
      name?: string
      register: string
      fields?: string | Record<string, Numeric>
      value?: Numeric
      verify?: boolean
    }
    data: { before?: number; after?: number }
  }
  spi_transfer: {
    args: Writes & {
      bytes: Bytes
      read_len?: Numeric
      speed?: Numeric
      mode?: Numeric
      bits?: Numeric
    }
    data: { hex: string; speed: number }
  }
  gpio_read: {
    args: OnDevice & { pin: Numeric; pull?: 'up' | 'down' | 'none' }
    data: { value: Level }
  }
  gpio_write: {
    args: Writes & {
      pin: Numeric
      value: Level | boolean | 'low' | 'high' | 'on' | 'off'
      for_ms?: Numeric
    }
    data: { value: Level }
  }
  gpio_toggle: { args: Writes & { pin: Numeric }; data: { value: Level } }
  gpio_wait: {
    args: OnDevice & { pin: Numeric; edge?: 'rising' | 'falling' | 'both'; timeout_ms?: Numeric }
    data: { edge: 'rising' | 'falling'; value: Level }
  }
  adc_read: { args: OnDevice & { pin: Numeric }; data: { volts: number; raw?: number } }
  pwm_set: {
    args: Writes & { pin: Numeric; frequency_hz: Numeric; duty: Numeric }
    data: { frequency_hz: number; duty: number }
  }
  serial_read: {
    args: OnDevice & SerialWait & { grep?: string; context?: Numeric; background?: boolean }
    data: SerialReply & { matches?: SerialMatch[] }
  }
  serial_write: {
    args: Writes &
      SerialWait & {
        text?: string
        data?: Bytes
        newline?: 'none' | 'lf' | 'cr' | 'crlf'
        protocol?: 'raw' | 'xmodem' | 'ymodem'
        pace_ms?: Numeric
        repeat_ms?: Numeric
        sensitive?: boolean
        background?: boolean
      }
    data: Partial<SerialReply> & { written: number; retries?: number }
  }
  serial_control: {
    args: Writes &
      SerialWait & {
        dtr?: boolean
        rts?: boolean
        break_ms?: Numeric
        reset?: boolean
        release?: boolean
      }
    data: Partial<SerialReply> & { dtr: boolean; rts: boolean }
  }
  i2c_identify: {
    args: OnDevice & { addr?: Numeric }
    data: { chips: { addr: number; chip?: string; candidates: string[]; evidence: string }[] }
  }
  sensor_read: {
    args: MayWrite & { name?: string; addr?: Numeric; chip?: string }
    data: { chip: string; values: Record<string, number | string | boolean>; warnings?: string[] }
  }
  clock_set: {
    args: Writes & { name?: string; addr?: Numeric; chip?: string; time: string }
    data: { datetime: string }
  }
  memory_read: {
    args: MayWrite &
      Memory & { len?: Numeric; file?: string; overwrite?: boolean; compare?: string }
    data: {
      hex?: string
      file?: string
      sha256: string
      len: number
      equal?: boolean
      differences?: { offset: number; len: number }[]
    }
  }
  memory_write: {
    args: Writes &
      Memory & { len?: Numeric; data?: Bytes; file?: string; fill?: Numeric; unlock?: boolean }
    data: { written: number; verified: boolean }
  }
}
